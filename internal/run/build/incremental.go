package build

import (
	"cmp"
	"context"

	"lilygate/internal/digest"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// content names the source in the keys of its builds.
func (b Builder) content() digest.Digest {
	return cmp.Or(b.Twin, b.Package.Digest())
}

func (b Builder) twinKey(env chroot.Chroot) digest.Digest {
	whole := b.plan(genuine, stage{part: b.onlyPart(), environment: env.Digest()})
	return digest.Key("twin", own.Digest, string(whole.key(b.Package.Digest())))
}

// FindTwin returns what [Builder.Twin] may be set to, which is empty if nothing is known.
func (b Builder) FindTwin(env chroot.Chroot) digest.Digest {
	_, twin, _ := sandbox.Peek[digest.Digest](b.Workshop.Sandbox, b.twinKey(env))
	return twin
}

// MakeTwin records that the source differs from another's in nothing that a build reads.
func (b Builder) MakeTwin(ctx context.Context, env chroot.Chroot, of Builder) error {
	_, _, err := cached(ctx, b, b.twinKey(env), func(sandbox.Layer) (digest.Digest, error) { return of.content(), nil })
	return err
}

// warmth returns the same build of the nearest earlier commit that has one, for its compiler's cache.
// A cache goes by content, so no file's date or missing dependency can keep a change out of a build.
func (b Builder) warmth(p plan) []sandbox.Mount {
	for _, earlier := range b.Earlier {
		if layer, _, found := sandbox.Peek[struct{}](b.Workshop.Sandbox, p.key(earlier)); found {
			return []sandbox.Mount{{Layer: layer, At: "/earlier"}}
		}
	}
	return nil
}
