package fakegithub

import (
	"cmp"
	"strings"
)

// Neighbour is another repository, such as one that holds an action. Only its settings can be read.
type Neighbour struct {
	// Visibility is public, internal or private.
	Visibility string
	// Access says whose workflows may use its actions: none, user, organization or enterprise. It starts out as none.
	Access string
}

// SetNeighbour adds or changes the repository named OWNER/NAME.
func (g *GitHub) SetNeighbour(name string, neighbour Neighbour) {
	defer g.lock()()
	g.neighbours[strings.ToLower(name)] = neighbour
}

// SetVisibility makes the repository itself internal or private. Only what it says of itself changes.
func (g *GitHub) SetVisibility(visibility string) {
	defer g.lock()()
	g.visibility = visibility
}

func visibilityJSON(visibility string) fields {
	visibility = cmp.Or(visibility, "public")
	return fields{"visibility": visibility, "private": visibility != "public"}
}

// neighbour is the one that the request names, if its route serves neighbours.
func (c *call) neighbour() (Neighbour, bool) {
	found, exists := c.neighbours[strings.ToLower(c.r.PathValue("owner")+"/"+c.r.PathValue("repo"))]
	return found, exists && (c.route.pattern == "GET ~" || c.route.pattern == accessRoute)
}

func (c *call) neighbourJSON(neighbour Neighbour) fields {
	owner := c.r.PathValue("owner")
	name := c.r.PathValue("repo")
	return c.repoJSON(owner).with(visibilityJSON(neighbour.Visibility)).with(fields{"id": idOf(name), "name": name, "full_name": owner + "/" + name})
}

const accessRoute = "GET ~/actions/permissions/access"

func (c *call) getAccess() (any, error) {
	neighbour, _ := c.neighbour()
	return fields{"access_level": cmp.Or(neighbour.Access, "none")}, nil
}
