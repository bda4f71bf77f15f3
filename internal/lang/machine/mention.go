package machine

import (
	"bytes"
	"sort"

	"lilygate/internal/lang/libc"
	"lilygate/internal/lang/machine/image"
)

// addMentions finds the strings that give a capability away, however they come to be used.
func (s *searcher) addMentions() {
	var places image.Ranges
	var found []finding
	used := map[string]bool{}
	for _, f := range s.found {
		used[f.Subject] = used[f.Subject] || f.Capability.IsGrave()
	}
	for address, text := range texts(s.image) {
		if len(text) > 4 && bytes.IndexByte(text, '/') >= 0 && !used[string(text)] && !s.isFull() {
			if use, gives := libc.Mention(string(text)); gives {
				used[use.Subject] = true
				places = append(places, image.Range{Start: address, End: address + uint64(len(text))})
				found = append(found, finding{Use: use, owner: none})
			}
		}
	}
	for i, f := range s.program.Functions {
		for _, address := range f.Takes {
			at := sort.Search(len(places), func(i int) bool { return places[i].End > address })
			if at < len(places) && places[at].Start <= address && found[at].owner == none {
				found[at].owner, found[at].at = int32(i), f.Start
			}
		}
	}
	s.found = append(s.found, found...)
}
