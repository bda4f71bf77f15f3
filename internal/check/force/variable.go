package force

import (
	"context"

	"lilygate/internal/check"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
)

// IsSecretSetting reports whether only the author would know to give a variable a value: its name, or a key that the code
// wants in it, is neither in OLD's source nor in NEW's documentation.
func IsSecretSetting(ctx context.Context, b check.Builds, name, key string) (bool, error) {
	for _, guard := range []trace.Guard{{Variable: name}, {Wanted: key, IsText: true}} {
		if w := waitOf(guard); w.kind == report.ForVariable || w.kind == report.ForConstant {
			if known, err := lookUp(ctx, b, w, nil); err != nil || known == (knowledge{}) {
				return err == nil, err
			}
		}
	}
	return false, nil
}
