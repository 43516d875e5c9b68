package fakegithub

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// copies hands state to a test, which reads it outside the lock.
func copies[T any](pointers []*T) []T {
	values := make([]T, len(pointers))
	for i, pointer := range pointers {
		values[i] = *pointer
	}
	return values
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func capped[T any](items []T, limit int) []T { return items[:min(len(items), limit)] }

// each never returns nil, so that an empty list is [] in JSON.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func first[T any](items []*T, matches func(*T) bool) (*T, error) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i], nil
	}
	return nil, errNotFound
}

// orEmpty keeps an empty list from being null in JSON.
func orEmpty[T any](items []T) []T { return append([]T{}, items...) }

func lookUp[T any](byID map[int64]*T, id int64) (*T, error) {
	if found, ok := byID[id]; ok {
		return found, nil
	}
	return nil, errNotFound
}

// latest keeps the last item of each key, in the order that keys first appear.
func latest[T any, K comparable](items []T, key func(T) K) []T {
	var kept []T
	places := map[K]int{}
	for _, item := range items {
		if place, seen := places[key(item)]; seen {
			kept[place] = item
		} else {
			places[key(item)] = len(kept)
			kept = append(kept, item)
		}
	}
	return kept
}

func newestFirst[T any](items []T) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

// page returns the page of items that the request asks for, and links to the next.
func page[T any](c *call, items []T) []T {
	query := c.r.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	size, number := c.pageSize(), min(max(number, 1), len(items)+2)
	start, end := min((number-1)*size, len(items)), min(number*size, len(items))
	if end < len(items) {
		link := func(number int, relation string) string {
			query.Set("page", strconv.Itoa(number))
			return fmt.Sprintf("<%s%s?%s>; rel=%q", c.URL(), c.r.URL.EscapedPath(), query.Encode(), relation)
		}
		c.header.Set("Link", link(number+1, "next")+", "+link((len(items)+size-1)/size, "last"))
	}
	return items[start:end]
}

func (c *call) pageSize() int {
	size, _ := strconv.Atoi(c.r.URL.Query().Get("per_page"))
	return min(cmp.Or(max(size, 0), 30), 100)
}
