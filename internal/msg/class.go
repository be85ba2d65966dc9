package msg

// Class stands for asks to which predicates give the same answer on every node, whatever
// their size. Asks share one by its address. A resource manager that declares classes takes
// on the duty to send [Recheck], and in return no refusal is retried by the clock.
//
// Its functions are called as the methods of a [Shim] are.
type Class struct {
	// Excludes returns why no ask of the class can run on a node whatever else runs there,
	// such as a selector or a taint, or "". Predicates are never asked about such a node.
	// It may be nil.
	Excludes func(node string) string
	// OnePerNode says that the asks repel each other, as those with one host port do. A gang
	// is then counted, booked and preempted for with a node for each such member.
	OnePerNode bool
	// Choose, unless nil, returns the index of the best of some nodes for an ask. They all
	// have room and have passed the predicates, and come in the order of the node policy.
	// There are at least two, and at most Choices. It must not keep the slice.
	Choose  func(key string, nodes []string) int
	Choices int
}

// Recheck says that answers have changed. With a Class, its predicates may now pass on
// Node or, if that is empty, anywhere. With none, Node itself has changed: every class is
// asked again whether it excludes it, and no refusal stands there any more.
type Recheck struct {
	Partition string
	Class     *Class
	Node      string
}

func (*Recheck) input() {}

// Rehearser is a Shim that can count an ask as running before it is announced. Predicates
// then see the members of a gang that a plan has placed so far, and so a gang whose members
// repel or attract each other is also placed whole or not at all.
type Rehearser interface {
	// Assume is followed by Forget for the same key, before any effect is sent.
	Assume(key, node string)
	Forget(key, node string)
}
