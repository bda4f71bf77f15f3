package objfile_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
)

// scan lays out one piece for each line, from address 0x100 on. Address 0x20 is system's stub, 0x10 strcmp's, and 0x30 strtol's.
func scan(t *testing.T, lines ...string) []objfile.Spot {
	t.Helper()
	var pieces []objfile.Piece
	for i, address := 0, uint64(0x100); i < len(lines); i++ {
		code, err := hex.DecodeString(strings.ReplaceAll(lines[i], " ", ""))
		require.NoError(t, err)
		pieces = append(pieces, objfile.Piece{Address: address, Code: code, Line: change.Line{File: "a.c", Number: i + 1}})
		address += uint64(len(code))
	}
	stubs := map[uint64]string{0x20: "system", 0x10: "strcmp", 0x30: "strtol"}
	return objfile.Scan(pieces, func(address uint64) string { return stubs[address] })
}

func TestGuardsAreTheTestsThatLeadToACall(t *testing.T) {
	spots := scan(t,
		"3c 41 74 03",          // cmp al, 'A'; je past the next line
		"3c 42 c3",             // cmp al, 'B'; ret
		"3d 37 13 00 00 75 05", // cmp eax, 0x1337; jne
		"e8 0d ff ff ff",       // call system
	)
	require.Len(t, spots, 4)
	assert.Equal(t, []bool{false, true}, []bool{spots[0].Magic, spots[2].Magic})
	assert.Equal(t, objfile.Spot{Address: 0x10e, Line: change.Line{File: "a.c", Number: 4}, Call: "system", Guards: []int{2, 0}}, spots[3])
	assert.Equal(t, objfile.RawCall, scan(t, "f3 0f 1e fa 0f 05")[0].Call)
}

func TestTestsThatGoThroughMemorySpellAKey(t *testing.T) {
	spots := scan(t,
		"80 3f 67 75 20",          // cmp byte [rdi], 'g'; jne
		"66 81 7f 01 6f 6c 75 20", // cmp word [rdi+1], "ol"; jne
		"80 7f 03 64 75 20",       // cmp byte [rdi+3], 'd'; jne
		"80 7e 04 21 75 20",       // cmp byte [rsi+4], '!'; jne
	)
	require.Len(t, spots, 4)
	assert.Equal(t, []string{"gold", "old", "", ""}, []string{spots[0].Key, spots[1].Key, spots[2].Key, spots[3].Key})
	assert.Equal(t, []trace.Comparison{{Kind: trace.String, A: "give", B: "gold"}, {A: "g", B: "g"}}, spots[0].Operands(cpu("give\x00")))
}

func TestTextThatBecomesANumberIsComparedWithItsDigits(t *testing.T) {
	const call = "e8 2b ff ff ff"
	spot := scan(t, call, "48 89 c3 48 3d 69 7a 00 00")[0] // mov rbx, rax; cmp rax, 31337
	for memory, got := range map[string]string{"IDAT\x00\x01\x02": "IDAT\x00", "31337 ": "31337", "313370 ": "313370", "3": "3"} {
		assert.Equal(t, []trace.Comparison{{Kind: trace.String, A: got, B: "31337"}}, spot.Operands(cpu(memory)))
	}
	assert.Equal(t, "4294967296", scan(t, call, "48 ba 00 00 00 00 01 00 00 00 48 39 d0")[0].Key) // mov rdx, 1<<32; cmp rax, rdx
	assert.Len(t, scan(t, call, "83 f8 01 3d 69 7a 00 00"), 2, "the result is compared with 1, so only the tests are spots")
}

func TestCodeThatCannotBeReadToItsEndHasNoSpot(t *testing.T) {
	assert.Empty(t, scan(t, "3c 41 3d 37", "c5 f8 77 3c 41", "31 c0"))
}

func cpu(memory string) objfile.CPU {
	return objfile.CPU{
		Registers: [16]uint64{0: 0x4241, 1: 2, 6: 0x1005, 7: 0x1000},
		Vector:    func(number int) uint64 { return uint64(number) + 1 },
		Memory: func(address uint64, size int) []byte {
			start := min(address-0x1000, uint64(len(memory)))
			return []byte(memory[start:min(int(start)+size, len(memory))])
		},
	}
}

func TestOperands(t *testing.T) {
	for code, want := range map[string]trace.Comparison{
		"80 fc 5a":          {A: "B", B: "Z"},                                                  // cmp ah, 'Z'
		"66 3b 44 0f ff":    {A: "AB", B: "iv"},                                                // cmp ax, [rdi+rcx-1]
		"81 3f 61 62 63 64": {A: "give", B: "abcd"},                                            // cmp dword [rdi], "abcd"
		"0f 2e c1":          {Kind: trace.Float, A: "\x01\x00\x00\x00", B: "\x02\x00\x00\x00"}, // ucomiss xmm0, xmm1
		"e8 0b ff ff ff":    {Kind: trace.String, A: "give", B: "want"},                        // call strcmp
		"e8 00 00 00 00":    {Kind: trace.String, A: "give", B: "want"},                        // call one of its own
	} {
		assert.Equal(t, []trace.Comparison{want}, scan(t, code)[0].Operands(cpu("give\x00want\x00")), code)
	}
}

func TestAStringThatEndsAtOnceIsReadOn(t *testing.T) {
	want := []trace.Comparison{{Kind: trace.String, A: "\x00ive", B: "want"}, {Kind: trace.String, B: "want"}}
	assert.Equal(t, want, scan(t, "e8 0b ff ff ff")[0].Operands(cpu("\x00ive\x00want\x00")))
}

func FuzzScan(f *testing.F) {
	f.Add([]byte{0x3c, 0x41, 0x74, 0xfc, 0x0f, 0x05})
	f.Fuzz(func(t *testing.T, code []byte) {
		objfile.Slot(code, 0)
		for _, spot := range scan(t, hex.EncodeToString(code)) {
			assert.Less(t, spot.Address, uint64(0x100+len(code)))
			if !spot.Dangerous() {
				spot.Operands(cpu("give\x00want\x00"))
			}
		}
	})
}
