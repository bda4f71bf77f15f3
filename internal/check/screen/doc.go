// Package screen judges what a release can do by reading what it ships.
package screen
