// Package view holds the JSON bodies of Allot's own routes, which the server,
// the dashboard and the command line share. docs/api.md describes the routes.
//
// Lists are never null. Amounts are in base units: vcore in thousandths, memory
// in bytes.
package view

// The routes. All but Probe and Forget take the query parameters partition and rm.
const (
	Prefix = "/allot/v1"

	OverviewPath     = Prefix + "/overview"     // GET: Overview
	StatusPath       = Prefix + "/status"       // GET: Status
	TreePath         = Prefix + "/tree"         // GET: Tree
	UsersPath        = Prefix + "/users"        // GET: Page[Account]
	ApplicationPath  = Prefix + "/application"  // GET: ApplicationDetail
	NodePath         = Prefix + "/node"         // GET: NodeDetail
	NodeGroupsPath   = Prefix + "/node-groups"  // GET: Page[NodeGroup]
	AllocationsPath  = Prefix + "/allocations"  // GET: Page[Allocation]
	BookingsPath     = Prefix + "/bookings"     // GET: Page[Booking]
	QueuesPath       = Prefix + "/queues"       // GET: []Queue
	UsagePath        = Prefix + "/usage"        // GET: Page[Usage]
	ApplicationsPath = Prefix + "/applications" // GET: ApplicationPage
	NodesPath        = Prefix + "/nodes"        // GET: NodePage
	WhyPath          = Prefix + "/why"          // GET: Why
	ReservationsPath = Prefix + "/reservations" // GET: []Reservation
	SuspensionsPath  = Prefix + "/suspensions"  // GET: []Suspension
	ProbePath        = Prefix + "/probe"        // GET: Probe
	PlanPath         = Prefix + "/plan"         // POST a queue file: Plan
	ReservePath      = Prefix + "/reserve"      // POST Reserve
	UnreservePath    = Prefix + "/unreserve"    // POST Unreserve
	SuspendPath      = Prefix + "/suspend"      // POST Suspension
	ResumePath       = Prefix + "/resume"       // POST Suspension
	ForgetPath       = Prefix + "/forget"       // POST Forget
)

// Amounts maps resource names to amounts. In a limit, an absent name is unlimited.
type Amounts = map[string]int64

// Error is the body of every refusal. Both texts are the same.
type Error struct {
	StatusCode  int    `json:"status_code"`
	Message     string `json:"message"`
	Description string `json:"description"`
}

// The query parameter limit defaults to DefaultLimit and may not exceed MaxLimit.
const (
	DefaultLimit = 100
	MaxLimit     = 10_000
)

// Page is a part of a list. Total counts all the items that match the filters.
type Page[T any] struct {
	Total  int `json:"total"`
	Offset int `json:"offset"`
	Items  []T `json:"items"`
}

// Probe says whether every scheduling loop makes progress.
type Probe struct {
	OK bool `json:"ok"`
	// Problems has a sentence for each loop that is stuck.
	Problems []string `json:"problems"`
}

// Forget names a resource manager that has left, to be dropped.
type Forget struct {
	RM string `json:"rm"`
}
