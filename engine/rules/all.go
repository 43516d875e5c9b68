package rules

// Rule describes one kind of finding.
type Rule struct {
	ID, Summary string
}

// All lists every rule, with those that the readers apply.
var All = []Rule{
	{"syntax", "The file cannot be read as the plan it claims to be"},
	{"unread", "Part of the plan is in no lane, or was not understood"},
	{"overlap", "Lanes that may run together can write one path"},
	{"frozen-path", "A lane's files reach a frozen path"},
	{"config", "An entry of frozen_paths matches no file"},
	{"protected-path", "A lane names workflows, the config or an agent's settings"},
	{"path-escape", "A path leaves the repository"},
	{"lfs-path", "A lane names a file that Git LFS stores"},
	{"path-root", "The plan's paths start somewhere other than the repository's root"},
	{"duplicate-id", "Two lanes have one id"},
	{"unknown-dependency", "A lane depends on one that does not exist"},
	{"cycle", "Lanes wait for each other"},
	{"layer-order", "A lane depends on one in the same or a later layer"},
	{"max-layers", "The plan has more layers than the config allows"},
	{"no-verify", "No runnable command covers a lane"},
	{"needs-docker", "A verify command needs Docker, which the jail keeps closed"},
	{"unscoped", "A lane names no files"},
	{"no-model", "A model tag or hint is missing"},
	{"no-acceptance", "A lane of plan.json does not say when it is done"},
	{"unknown-model", "A model tag matches no executor"},
	{"missing-file", "A file to modify does not exist"},
	{"stale-input", "What the plan was made from has changed"},
	{"open-blocker", "The planner says that something is unsettled"},
	{"plan-drift", "PLAN.md and plan.json disagree"},
	{"elsewhere", "Another open pull request's plan writes the same path"},
}
