# Vets each commit and merge request with lilygate. docs/commits.md says what the runner must allow.
# Keep this file in a project that the vetted one's committers cannot change, and name it there
# under Settings, CI/CD, "CI/CD configuration file". Set the variable LILYGATE_DEB to the URL of
# lilygate's .deb, and LILYGATE_SHA256 to its sum.
lilygate:
  stage: test
  image: debian:trixie
  needs: []
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
    LILYGATE_DURATION: 10m
    # The builds directory is a volume, as the sandbox needs.
    STATE: $CI_BUILDS_DIR/lilygate-state-$CI_JOB_ID
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH
  cache:
    key: lilygate
    paths: [.lilygate-state.tar]
    when: always
  script:
    - apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl git
    - curl --fail --location --output /tmp/lilygate.deb "$LILYGATE_DEB"
    - echo "$LILYGATE_SHA256  /tmp/lilygate.deb" | sha256sum --check
    - apt-get install --yes --no-install-recommends /tmp/lilygate.deb
    # A commit must not bring a state of its own, nor a link in the place of a result.
    - test -z "$(git ls-files .lilygate-state.tar lilygate.sarif lilygate.md)"
    # The chroots' owners and attributes must survive, which GitLab's own cache does not see to.
    - install -d -m 700 "$STATE"
    - test ! -f .lilygate-state.tar || tar --extract --xattrs --numeric-owner --file .lilygate-state.tar --directory "$STATE"
    # A push may bring several commits. That of a new branch is compared with the default branch.
    - base=${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}
    - |
      if ! git cat-file -e "$base^{commit}" 2>/dev/null; then
        base=
        if [ "$CI_COMMIT_BRANCH" != "$CI_DEFAULT_BRANCH" ]; then
          git fetch origin "$CI_DEFAULT_BRANCH"
          base=$(git rev-parse FETCH_HEAD)
        fi
      fi
    - lilygate commit --base "$base" --duration "$LILYGATE_DURATION" --state-dir "$STATE" --sarif lilygate.sarif --summary lilygate.md
  after_script:
    - lilygate gc --days 3 --state-dir "$STATE"
    - tar --create --xattrs --numeric-owner --file .lilygate-state.tar --directory "$STATE" .
    - rm -rf "$STATE"
  # Inconclusive shows as a warning. Remove this to have it fail the pipeline.
  allow_failure:
    exit_codes: [3]
  artifacts:
    when: always
    access: developer
    paths: [lilygate.sarif, lilygate.md]
