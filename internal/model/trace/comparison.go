package trace

// Kind says how to read a comparison's operands.
type Kind uint8

// Numbers are little-endian, and as long as the instruction takes them.
const (
	Integer Kind = iota
	Float
	String
)

// Comparison is the two things that a test compared.
type Comparison struct {
	Kind Kind
	A, B string
}
