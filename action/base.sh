#!/usr/bin/env bash
# Prints the commit that this change starts from, or else prints why not and fails.
set -euo pipefail
export GIT_TERMINAL_PROMPT=0

fail() {
  echo "$1, or set the input old"
  exit 1
}

head=$(git rev-parse --verify --quiet HEAD) || fail "git finds no checkout; run actions/checkout first"
depth=0
case $GITHUB_EVENT_NAME in
  pull_request*)
    # Unlike rev-parse, this shows the parents that a shallow clone lacks.
    parents=$(git cat-file commit HEAD | sed -n '1,/^$/s/^parent //p')
    if [[ $head == "$PULL_HEAD" ]]; then
      base=$(git merge-base "$PULL_BASE" HEAD 2>/dev/null) ||
        fail "the pull request's base is not in this clone; check out with fetch-depth: 0"
    elif [[ $parents == *$'\n'"$PULL_HEAD" ]]; then
      # GitHub's own merge. Its first parent may be newer than the base that the event names.
      base=${parents%%$'\n'*} depth=2
    else
      fail "the checkout is not the pull request; check that out"
    fi
    ;;
  merge_group) base=$QUEUE_BASE ;;
  push) base=$PUSH_BEFORE ;;
  *) base= ;;
esac
# The first push of a branch comes after a commit of zeros.
[[ $base == *[1-9a-f]* ]] || fail "this event has no earlier commit; run on pull_request"

if ! git cat-file -e "$base^{commit}" 2>/dev/null; then
  fetch=(git fetch --quiet --no-tags --no-recurse-submodules)
  # A depth would make a whole clone shallow for the steps that follow.
  [[ $(git rev-parse --is-shallow-repository) == false ]] || fetch+=(--depth=1)
  "${fetch[@]}" origin "$base" >/dev/null 2>&1 ||
    fail "the earlier commit cannot be fetched; check out with fetch-depth: $depth"
fi
echo "$base"
