package catalog

import (
	"cmp"
	"regexp"
)

// Price is US dollars for a million tokens. A cache price of zero means the input price.
type Price struct {
	Input      float64
	Output     float64
	CacheRead  float64
	CacheWrite float64
}

// Tokens are one reply's counts. Input leaves out those read from or written to a cache.
type Tokens struct {
	Input      int64
	Output     int64
	CacheRead  int64
	CacheWrite int64
}

// Prompt counts all that was sent, cached or not.
func (t Tokens) Prompt() int64 { return t.Input + t.CacheRead + t.CacheWrite }

// listPrice is a maker's standard price for a model.
type listPrice struct {
	id    string
	usual Price
	// long is the price of a whole request whose prompt has more than longAbove tokens, if that is set.
	long      Price
	longAbove int64
}

// Each price is input, output, cache read and cache write, as listed on 2027-01-04. docs/models.md names the sources.
var listPrices = []listPrice{
	{id: "claude-fable-5-2", usual: Price{8, 40, 0.2, 10}},
	{id: "claude-fable-5-1", usual: Price{10, 50, 0.25, 12.5}},
	{id: "claude-opus-5-5", usual: Price{4, 20, 0.2, 5}},
	{id: "claude-opus-5", usual: Price{5, 25, 0.5, 6.25}},
	{id: "claude-opus-4-8", usual: Price{5, 25, 0.5, 6.25}},
	{id: "claude-sonnet-5-5", usual: Price{2, 10, 0.1, 2.5}},
	{id: "claude-haiku-5-5", usual: Price{0.1, 0.5, 0.01, 0.125}, long: Price{0.5, 2.5, 0.05, 0.625}, longAbove: 100_000},
	{id: "gpt-6.2-sol", usual: Price{2, 10, 0.1, 2.5}, long: Price{4, 15, 0.2, 5}, longAbove: 272_000},
	{id: "gpt-6.1-sol", usual: Price{2, 10, 0.1, 2.5}, long: Price{4, 15, 0.2, 5}, longAbove: 272_000},
	{id: "gpt-5.6-sol", usual: Price{4, 20, 0.4, 5}, long: Price{8, 30, 0.8, 10}, longAbove: 272_000},
	{id: "gemini-4-carbon", usual: Price{4, 20, 0.2, 4}},
}

// Bedrock charges a tenth more for a model that stays in one part of the world.
var regionalProfile = regexp.MustCompile(`(^|/)(us|eu|jp|au|apac)\.`)

const regionalPremium = 1.1

// HasPrice reports whether the config or the list gives the model a price.
func (m Model) HasPrice() bool { return m.Rates(0) != Price{} }

// Rates returns the price of a request with a prompt of this many tokens: the config's, or else the
// list price of the model's id. Both cache prices are filled in. It is zero if there is no price.
func (m Model) Rates(prompt int64) Price {
	price := m.Price
	if price == (Price{}) {
		price = m.listedRates(prompt)
	}
	price.CacheRead = cmp.Or(price.CacheRead, price.Input)
	price.CacheWrite = cmp.Or(price.CacheWrite, price.Input)
	return price
}

// pricesByName has each list price under the name that all spellings of its id share.
var pricesByName = func() map[string]listPrice {
	byName := map[string]listPrice{}
	for _, listed := range listPrices {
		name, _ := splitID(listed.id)
		byName[name] = listed
	}
	return byName
}()

func (m Model) listedRates(prompt int64) Price {
	name, _ := splitID(m.TrueID())
	listed := pricesByName[name]
	price := listed.usual
	if listed.longAbove > 0 && prompt > listed.longAbove {
		price = listed.long
	}
	if regionalProfile.MatchString(m.ID) {
		return price.times(regionalPremium)
	}
	return price
}

func (p Price) times(factor float64) Price {
	return Price{p.Input * factor, p.Output * factor, p.CacheRead * factor, p.CacheWrite * factor}
}

// Cost returns the US dollars of one reply.
func (m Model) Cost(t Tokens) float64 {
	price := m.Rates(t.Prompt())
	cost := float64(t.Input) * price.Input
	cost += float64(t.Output) * price.Output
	cost += float64(t.CacheRead) * price.CacheRead
	cost += float64(t.CacheWrite) * price.CacheWrite
	return cost / 1e6
}
