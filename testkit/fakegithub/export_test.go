package fakegithub

// Routes returns the pattern of every route, as Request.Route spells it.
func Routes() []string { return each(allRoutes(), (*route).fullPattern) }
