package compare

import (
	"cmp"
	"slices"
)

func pair(got, want *record) { got.partner, want.partner = want, got }

func unpaired(records []*record) []*record {
	return slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return r.partner != nil })
}

// pairEqual pairs the events that agree, in whatever order they come. Those with the least left
// out choose first, since the others are less particular.
func (c *comparison) pairEqual() {
	byMask := map[*mask][]*record{}
	var masks []*mask
	for _, got := range c.got {
		if byMask[got.mask] == nil {
			masks = append(masks, got.mask)
		}
		byMask[got.mask] = append(byMask[got.mask], got)
	}
	slices.SortStableFunc(masks, func(a, b *mask) int { return cmp.Compare(len(a.fields), len(b.fields)) })
	// Only events with the same fields can agree, so no mask needs to look at the others.
	byShape := map[uint64][]*record{}
	for _, want := range c.want {
		byShape[want.shape()] = append(byShape[want.shape()], want)
	}
	for _, m := range masks {
		waiting := map[uint64][]*record{}
		indexed := map[uint64]bool{}
		for _, got := range byMask[m] {
			if shape := got.shape(); !indexed[shape] {
				indexed[shape] = true
				for _, want := range unpaired(byShape[shape]) {
					key := want.key(m)
					waiting[key] = append(waiting[key], want)
				}
			}
			key := got.key(m)
			if same := waiting[key]; len(same) > 0 {
				pair(got, same[0])
				waiting[key] = same[1:]
			}
		}
	}
}

// shape is the same for records that have the same fields.
func (r *record) shape() (sum uint64) {
	for _, l := range r.leaves {
		sum += l.mix(uint64(l.id), 0)
	}
	return sum
}

const (
	// candidates is how many expected events each of Sluice's is held against in one round.
	candidates = 8
	rounds     = 8
	// A value that is this rare among the expected events, and this long, identifies an event.
	rare, long = 4, 10
)

// offer is a pair that could be made. distance is how far apart the two stand among those left over.
type offer struct {
	got, want           *record
	differing, distance int
}

// pairSimilar pairs what is left with what resembles it most, the closest pairs first.
func (c *comparison) pairSimilar() {
	frequency := map[uint64]int{}
	for _, got := range unpaired(c.got) {
		for _, l := range got.leaves {
			frequency[l.hash] = 0
		}
	}
	for _, want := range c.want {
		for _, l := range want.leaves {
			if n, asked := frequency[l.hash]; asked {
				frequency[l.hash] = n + 1
			}
		}
	}
	for range rounds {
		offers := findOffers(unpaired(c.got), unpaired(c.want), frequency)
		if len(offers) == 0 {
			return
		}
		slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Or(a.differing-b.differing, a.distance-b.distance) })
		for _, o := range offers {
			if o.got.partner == nil && o.want.partner == nil {
				pair(o.got, o.want)
			}
		}
	}
}

// findOffers holds each of got against those of want that have its rarest values.
func findOffers(got, want []*record, frequency map[uint64]int) (offers []offer) {
	holders := map[uint64][]int{}
	for j, r := range want {
		for _, l := range r.leaves {
			if frequency[l.hash] > 0 {
				holders[l.hash] = append(holders[l.hash], j)
			}
		}
	}
	var lists [][]int
	for i, r := range got {
		lists = lists[:0]
		for _, l := range r.leaves {
			if list := holders[l.hash]; list != nil && !r.mask.has(l.field) {
				lists = append(lists, list)
			}
		}
		slices.SortFunc(lists, func(a, b []int) int { return len(a) - len(b) })
		place := i * len(want) / len(got)
		for _, j := range nearest(lists, place) {
			fields, agreeing := r.differences(want[j])
			if len(fields) == 1 || len(fields) < agreeing || r.sharesIdentity(want[j], frequency, len(fields) == agreeing) {
				offers = append(offers, offer{r, want[j], len(fields), max(j-place, place-j)})
			}
		}
	}
	return offers
}

// nearest takes a few indexes from the first lists, which are sorted: those closest to place.
func nearest(lists [][]int, place int) (found []int) {
	for _, list := range lists {
		if len(found) > 0 && len(found)+len(list) > candidates {
			break
		}
		middle, _ := slices.BinarySearch(list, place)
		start := max(min(middle-candidates/2, len(list)-candidates), 0)
		for _, j := range list[start:min(start+candidates, len(list))] {
			if !slices.Contains(found, j) {
				found = append(found, j)
			}
		}
	}
	return found
}

// sharesIdentity reports whether two events have a value in common that shows them to be of one
// line, such as its text, however much else differs. Where half of their fields agree, any text
// will do that no other event has.
func (r *record) sharesIdentity(want *record, frequency map[uint64]int, half bool) bool {
	fields := parse(r.text)
	return slices.ContainsFunc(r.leaves, func(l leaf) bool {
		if r.mask.has(l.field) || l.field == l.timestamp || !slices.Contains(want.leaves, l) {
			return false
		}
		v, _ := l.in(fields)
		text, _ := v.Str()
		isLine := l.name == "[message]" || l.name == "[event][original]"
		return isLine || frequency[l.hash] <= rare && len(text) >= long || half && frequency[l.hash] == 1 && text != ""
	})
}
