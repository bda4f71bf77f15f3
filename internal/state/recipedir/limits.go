package recipedir

import "lilygate/internal/model/corpus"

// Each limit is far above what a real recipe needs. They exist because a
// recipe is held in memory, and travels with each job.
const (
	// MaxRecipes is the most entries in the admin's directory.
	MaxRecipes = 50_000
	// MaxRecipeSize is the most bytes in all of a recipe's targets together.
	MaxRecipeSize = 64 << 20
	// MaxTargets is the most targets in a recipe.
	MaxTargets = 64
	// MaxFiles is the most entries in a recipe's directory, or under its seeds.
	MaxFiles = 10_000
	// MaxTextSize is the most bytes in a harness, a header or a dictionary.
	MaxTextSize = 4 << 20
	// MaxSeedSize is the most bytes in a seed.
	MaxSeedSize = corpus.MaxInputSize
)
