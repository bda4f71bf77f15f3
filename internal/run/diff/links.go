package diff

import (
	"os"
	"path/filepath"
	"strings"
)

// relinked names the files that NEW has through those of its symbolic links that lead elsewhere than in OLD.
// Pointing src/auth.c at a test's file changes what is compiled, though it changes no regular file.
// A link to a directory counts only in the place of one, since a build does not come across a new one by itself.
func relinked(older, newer string, links []string) (names []string, err error) {
	for _, link := range links {
		target, info := follow(newer, link)
		oldTarget, oldInfo := follow(older, link)
		switch {
		case info == nil || older == "" || target == oldTarget:
		case info.Mode().IsRegular():
			names = append(names, link)
		case info.IsDir() && oldInfo != nil && oldInfo.IsDir():
			below, err := list(filepath.Join(newer, target))
			if err != nil {
				return nil, err
			}
			for _, name := range below.files {
				names = append(names, filepath.Join(link, name))
			}
			for _, name := range below.links {
				if isRegular(newer, filepath.Join(link, name)) {
					names = append(names, filepath.Join(link, name))
				}
			}
		}
		if len(names) > maxFiles {
			return nil, errTooMany
		}
	}
	return names, nil
}

// follow says where in a tree a name leads, and what is there. It returns nothing if that is outside the tree.
func follow(tree, name string) (string, os.FileInfo) {
	path, _ := filepath.EvalSymlinks(filepath.Join(tree, name))
	target, inside := strings.CutPrefix(path+"/", tree+"/")
	info, err := os.Stat(path)
	if tree == "" || !inside || err != nil {
		return "", nil
	}
	return "./" + target, info
}

func isRegular(tree, name string) bool {
	_, info := follow(tree, name)
	return info != nil && info.Mode().IsRegular()
}
