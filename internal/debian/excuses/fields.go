package excuses

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"lilygate/internal/debian/source"
)

// fields holds those values of an item that matter here, by key.
type fields map[string]string

// fieldsOf takes values as they are spelt, since YAML would read the version
// 1.10 as the number 1.1.
func fieldsOf(node *yaml.Node, depth int) (fields, error) {
	node = resolve(node)
	if node.Kind != yaml.MappingNode || depth < 0 {
		return nil, errors.New("it is not a plain mapping of keys to values")
	}
	found := fields{}
	var merged []*yaml.Node
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := strings.ToLower(strings.TrimSpace(resolve(node.Content[i]).Value)), resolve(node.Content[i+1])
		switch key {
		case "<<":
			merged = []*yaml.Node{value}
			if value.Kind == yaml.SequenceNode {
				merged = value.Content
			}
		case "policy_info":
			found[daysLeft] = strconv.Itoa(daysToAge(value))
		case "source", "item-name", "old-version", "new-version":
			text, ok := scalar(value)
			if earlier, twice := found[key]; !ok || twice && earlier != text {
				return nil, fmt.Errorf("%s must have one value, of at most %d bytes", key, maxValueSize)
			}
			found[key] = text
		}
	}
	return found, found.inherit(merged, depth)
}

// daysLeft is no key of britney's.
const daysLeft = "days-left"

// daysToAge only orders the queue, so what cannot be read counts as none.
func daysToAge(policies *yaml.Node) int {
	const longest = 100
	var info struct {
		Age struct {
			Required int  `yaml:"age-requirement"`
			Current  *int `yaml:"current-age"`
		}
	}
	if policies.Decode(&info) != nil || info.Age.Current == nil {
		return 0
	}
	return min(max(0, info.Age.Required-*info.Age.Current), longest)
}

func (f fields) inherit(merged []*yaml.Node, depth int) error {
	if len(merged) > maxMergeWidth {
		return fmt.Errorf("it merges more than the limit of %d mappings", maxMergeWidth)
	}
	for _, node := range merged {
		defaults, err := fieldsOf(node, depth-1)
		if err != nil {
			return err
		}
		for key, value := range defaults {
			if _, set := f[key]; !set {
				f[key] = value
			}
		}
	}
	return nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func scalar(node *yaml.Node) (string, bool) {
	if node.ShortTag() == "!!null" {
		return "", true
	}
	return strings.TrimSpace(node.Value), node.Kind == yaml.ScalarNode && len(node.Value) <= maxValueSize
}

// candidate follows britney, which names a removal "-SOURCE" and a move of
// binaries "SOURCE/ARCH", and writes "-" for a version that does not exist.
func (f fields) candidate() (c Candidate, migrates bool, err error) {
	c = Candidate{Source: f["source"], OldVersion: f["old-version"], NewVersion: f["new-version"]}
	if name := f["item-name"]; strings.HasPrefix(name, "-") || strings.Contains(name, "/") || c.NewVersion == "-" {
		return c, false, nil
	}
	c.DaysLeft, _ = strconv.Atoi(f[daysLeft]) // It may have none.
	if c.OldVersion == "-" {
		c.OldVersion = ""
	}
	if err := source.CheckName(c.Source); err != nil {
		return c, false, fmt.Errorf("source: %w", err)
	}
	if err := source.CheckVersion(c.NewVersion); err != nil {
		return c, false, fmt.Errorf("new-version: %w", err)
	}
	if err := source.CheckVersion(c.OldVersion); err != nil && c.OldVersion != "" {
		return c, false, fmt.Errorf("old-version: %w", err)
	}
	return c, source.Compare(c.OldVersion, c.NewVersion) != 0, nil
}
