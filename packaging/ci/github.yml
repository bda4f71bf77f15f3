# Vets each push and pull request with lilygate: see docs/commits.md. Copy it to
# .github/workflows, or better, require it through a ruleset from a repository that the
# vetted one's committers cannot change. Set the variable LILYGATE_DEB to the URL of
# lilygate's .deb, and LILYGATE_SHA256 to its sum.
name: lilygate

on: [push, pull_request]

permissions:
  contents: read
  security-events: write

jobs:
  lilygate:
    runs-on: ubuntu-24.04
    env:
      STATE: /var/cache/lilygate
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false

      - uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/lilygate.tar
          key: lilygate-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: lilygate-

      - name: Install lilygate
        env:
          DEB: ${{ vars.LILYGATE_DEB }}
          SHA256: ${{ vars.LILYGATE_SHA256 }}
        run: |
          cd "$RUNNER_TEMP"
          curl --fail --location --output lilygate.deb "$DEB"
          echo "$SHA256  lilygate.deb" | sha256sum --check
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends ./lilygate.deb
          # Ubuntu keeps user namespaces from programs that have no AppArmor profile.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          # The chroots' owners and attributes must survive, which the cache alone does not see to.
          sudo install -d -m 700 "$STATE"
          [ ! -f lilygate.tar ] || sudo tar --extract --xattrs --numeric-owner --file lilygate.tar --directory "$STATE"

      - name: Vet the commit
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        run: |
          # A push may bring several commits. That of a new branch is compared with the default branch.
          if ! git cat-file -e "$BASE^{commit}" 2>/dev/null; then
            BASE=origin/$DEFAULT_BRANCH
            [ "$GITHUB_REF_NAME" != "$DEFAULT_BRANCH" ] || BASE=
          fi
          status=0
          sudo lilygate commit --base "$BASE" --duration 10m --state-dir "$STATE" \
            --sarif "$RUNNER_TEMP/lilygate.sarif" --summary "$GITHUB_STEP_SUMMARY" || status=$?
          # Inconclusive shows as a warning. Remove this line to have it fail the job.
          [ "$status" != 3 ] || { echo "::warning::lilygate could not vet this commit" && status=0; }
          exit "$status"

      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        continue-on-error: true
        with:
          sarif_file: ${{ runner.temp }}/lilygate.sarif

      - name: Pack the state
        if: ${{ !cancelled() }}
        run: |
          sudo lilygate gc --days 3 --state-dir "$STATE"
          sudo tar --create --xattrs --numeric-owner --file "$RUNNER_TEMP/lilygate.tar" --directory "$STATE" .

      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: ${{ runner.temp }}/lilygate.tar
          key: lilygate-${{ github.run_id }}-${{ github.run_attempt }}
