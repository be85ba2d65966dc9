package workload

import (
	v1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"github.com/allot-scheduler/allot/internal/resource"
)

// maxAmount is far beyond any real node, and stands for every larger quantity.
const maxAmount = 1 << 62

// Amounts are resources as the engine takes them.
type Amounts struct {
	Vector resource.Vector
	// Names is the table of the vector's IDs. It is nil if they are the same in every table.
	Names *resource.Names
}

// AmountsOf converts the positive quantities of a list.
func AmountsOf(list v1.ResourceList) Amounts {
	names := resource.NewNames()
	vector, err := names.Vector(inEngineUnits(list))
	if err != nil { // more names than any node can have
		return Amounts{Vector: resource.Vector{{ID: resource.Pods, Amount: maxAmount}}}
	}
	if vector = vector.Positive(); len(vector) == 0 || vector[len(vector)-1].ID <= resource.Pods {
		names = nil
	}
	return Amounts{vector, names}
}

func inEngineUnits(list v1.ResourceList) map[string]int64 {
	amounts := make(map[string]int64, len(list))
	for name, quantity := range list {
		scale := apiresource.Scale(0)
		if name == v1.ResourceCPU {
			name, scale = "vcore", apiresource.Milli
		}
		if quantity.Cmp(*apiresource.NewScaledQuantity(maxAmount, scale)) > 0 {
			amounts[string(name)] = maxAmount
		} else {
			amounts[string(name)] = max(0, quantity.ScaledValue(scale))
		}
	}
	return amounts
}
