package loop

// Holder lets Allot's own programs reach the registry of a public type that embeds it. It
// has no exported member, so that type's API does not grow.
type Holder struct{ registry *Registry }

// Holder returns one that holds r.
func (r *Registry) Holder() Holder { return Holder{r} }

func (h Holder) held() *Registry { return h.registry }

// RegistryOf returns the registry of a value that embeds a Holder, such as a *core.Core.
func RegistryOf(embedder interface{ held() *Registry }) *Registry { return embedder.held() }
