package config

import (
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

func readPlanlane(c *Config, root value) *Error {
	var classes, usd, pullUSD value
	err := c.Delegation.withKeys(fields{
		"plans":    list(&c.Plans, glob),
		"branches": list(&c.Branches, glob),
		"merge":    text(&c.Merge, oneOf(MergeChecked, MergeApproved, MergeExecuted)),
		"approve": fields{
			"count":  whole(&c.Approve.Count, 1),
			"users":  list(&c.Approve.Users, userLogin),
			"teams":  list(&c.Approve.Teams, teamSlug),
			"author": text(&c.Approve.Author, oneOf(AuthorNever, AuthorAdmins, AuthorAlways)),
		}.read,
		"dispatch":            role(&c.Dispatch),
		"verify":              list(&c.Verify, straightQuotes),
		"require_proof":       flag(&c.RequireProof),
		"scope":               text(&c.Scope, oneOf(ScopeOpen, ScopeListed)),
		"setup":               list(&c.Setup, straightQuotes),
		"frozen_paths":        list(&c.FrozenPaths, insideRepository),
		"allow_protected":     list(&c.AllowProtected, insideRepository),
		"discard":             list(&c.Discard, glob),
		"commits":             c.Commits.fields().read,
		"max_layers":          whole(&c.MaxLayers, 0),
		"max_parallel":        whole(&c.MaxParallel, 0),
		"models":              models(c.Models),
		"classes":             readLater(&classes),
		"review_families_min": whole(&c.ReviewFamiliesMin, 2),
		"budget": fields{
			"requests": whole(&c.Budget.Requests, 0),
			"tokens":   whole(&c.Budget.Tokens, 0),
			"usd":      readLater(&usd),
			"timeout":  duration(&c.Budget.Timeout),
			"pull_request": fields{
				"tokens": whole(&c.PullBudget.Tokens, 0),
				"usd":    readLater(&pullUSD),
			}.read,
		}.read,
		"schedule":   text(&c.Schedule, oneOf(ScheduleAuto, ScheduleWaves, ScheduleEager)),
		"order":      text(&c.Order, oneOf(OrderReview, OrderWritten)),
		"pack":       whole(&c.Pack, 1),
		"jail":       text(&c.Jail, oneOf(JailBubblewrap, JailNone)),
		"network":    list(&c.Network, host),
		"registries": registries(&c.Registries),
		"services":   services(&c.Services),
	}).read(root)
	if err == nil && classes.present() {
		err = c.classFields("planner", "executors", "reviewers").read(classes)
	}
	if err == nil && usd.present() {
		err = c.readMoneyCap(usd, &c.Budget.USD)
	}
	if err == nil && pullUSD.present() {
		err = c.readMoneyCap(pullUSD, &c.PullBudget.USD)
	}
	return err
}

// classFields reads the three classes under the names that a format gives them.
func (c *Config) classFields(planner, executors, reviewers string) fields {
	inCatalog := oneOf(c.Models.Keys()...)
	return fields{
		planner:   text(&c.Classes.Planner, inCatalog),
		executors: set(&c.Classes.Executors, inCatalog),
		reviewers: func(v value) *Error {
			if v.node.Value == allReviewers {
				c.Classes.Reviewers = c.Models.All()
				c.Classes.AllReviewers = true
				return nil
			}
			return set(&c.Classes.Reviewers, inCatalog)(v)
		},
	}
}

// readMoneyCap refuses a cap that a model without a price would never reach.
func (c *Config) readMoneyCap(v value, into *float64) *Error {
	if err := dollars(into)(v); err != nil || *into == 0 {
		return err
	}
	for _, key := range c.Classes.Selected() {
		if c.Classes.Required(key) && !c.Models[key].HasPrice() {
			return v.fail("set models."+key+".price.input and .output, in US dollars for a million tokens", "%s cannot be enforced: model %s has no price", v.key, key)
		}
	}
	return nil
}

func role(into *Role) reader {
	return func(v value) *Error {
		var names []string
		for *into = RoleWrite; *into <= RoleAdmin; *into++ {
			if v.node.Value == into.String() {
				return nil
			}
			names = append(names, into.String())
		}
		return v.wrong(useOneOf(names))
	}
}

var (
	userLogin = matching(`[A-Za-z0-9][\w-]*`, "write a GitHub login, without the @")
	teamSlug  = matching(`[A-Za-z0-9][\w-]*/[\w.-]+`, "write a team as org/slug, without the @")
)

func matching(pattern, next string) check {
	valid := regexp.MustCompile(`^(?:` + pattern + `)$`)
	return func(s string) string {
		if valid.MatchString(s) {
			return ""
		}
		return next
	}
}

// straightQuotes refuses the quotes of a word processor, which YAML takes for part of the text.
func straightQuotes(s string) string {
	if strings.TrimLeft(s, "“”‘’„«»") != s || strings.TrimRight(s, "“”‘’«»") != s {
		return `use straight quotes ("), or none`
	}
	return ""
}

// braces matches the alternatives of a glob, whose commas belong there.
var braces = regexp.MustCompile(`\{.*\}`)

func insideRepository(s string) string {
	if next := straightQuotes(s); next != "" {
		return next
	}
	if strings.Contains(braces.ReplaceAllString(s, ""), ",") {
		return "write a list as [first, second]; for a comma in a file's name, write ?"
	}
	if s == "" || !fs.ValidPath(path.Clean(s)) || strings.Contains(s, `\`) {
		return "write a path from the repository's root, with forward slashes and no leading / or .."
	}
	return ""
}

func glob(s string) string {
	if !doublestar.ValidatePattern(s) {
		return "close each [ and { in the glob"
	}
	return insideRepository(s)
}
