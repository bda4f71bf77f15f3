package buildlog

import "bytes"

// isMinified reports whether a third of a text is on lines that no person wrote. The rest may be a licence.
func isMinified(text []byte) bool {
	dense := 0
	for line := range bytes.Lines(text) {
		if isDense(line) {
			dense += len(line)
		}
	}
	return 3*dense > len(text)
}

// isDense looks for many calls and statements with hardly a space between them. Prose and tables have none.
func isDense(line []byte) bool {
	const shortest, fewestCalls, fewestEnds, bytesPerSpace = 300, 8, 4, 12
	if len(line) < shortest {
		return false
	}
	var calls, ends, spaces, escapes int
	for i, b := range line[1:] {
		switch before := line[i]; {
		case b == '(' && (isNameByte(before) || before == ']'):
			calls++
		case b == ';' || b == '}':
			ends++
		case b == '\\':
			escapes++
		// Padding, which pushes code off the screen, counts once.
		case b == ' ' && before != ' ':
			spaces++
		}
	}
	// Bytes that are spelled as a string hold brackets by chance.
	isData := escapes > 10*calls
	return calls >= fewestCalls && ends >= fewestEnds && bytesPerSpace*spaces < len(line) && !isData
}

// encodedBytes counts those in runs that are longer than any name.
func encodedBytes(text []byte) (count int64) {
	const shortest = 60
	run := 0
	for _, b := range text {
		run++
		switch {
		case !isNameByte(b) && b != '+' && b != '/' && b != '=' && b != '\\':
			run = 0
		case run == shortest:
			count += shortest
		case run > shortest:
			count++
		}
	}
	return count
}
