#!/usr/bin/env bash
# The action's one step. It must also run on the bash 3.2 of macOS.
set -euo pipefail

here=$GITHUB_ACTION_PATH/action
out=$(mktemp -d "$RUNNER_TEMP/xenia-monitor.XXXXXX")
report=$out/report.md log=$out/log

# A message never quotes an input, which could hold a workflow command.
refuse() {
  echo "xenia-monitor: $1" >&2
  exit 2
}

# To ignore such an input would be to judge something else than was asked for.
refuse_unused() {
  [[ -z $1 ]] || refuse "$2 are not for $INPUT_COMMAND; remove them, or change the input command"
}

# Each line of $2 that is not blank becomes one argument, after the prefix $1.
add() {
  local line
  while read -r line; do
    [[ -z $line ]] || arguments+=("$1$line")
  done <<<"${2//$'\r'/}"
}

run() {
  local arguments=("$INPUT_COMMAND" --github --markdown) base folder
  local old=${INPUT_OLD%$'\n'} new=${INPUT_NEW%$'\n'}
  add --fail-on= "$INPUT_FAIL_ON"
  add --accepted= "$INPUT_ACCEPTED"
  case $INPUT_FULL in
    true) arguments+=(--full) ;;
    false | "") ;;
    *) refuse "the input full takes true or false" ;;
  esac
  case $INPUT_COMMAND in
    verify)
      refuse_unused "$old$new$INPUT_ONLY$INPUT_IGNORE$INPUT_TOLERATE$INPUT_CLIENT" \
        "old, new, only, ignore, tolerate and client"
      add --config= "$INPUT_CONFIG"
      add --file= "$INPUT_LOCK_FILE"
      arguments+=(--)
      add "" "$INPUT_SITES"
      ;;
    compare)
      refuse_unused "$INPUT_CONFIG$INPUT_LOCK_FILE$INPUT_SITES" "config, lock-file and sites"
      [[ -n $new ]] || refuse "compare needs the input new; give it the document's path"
      add --only= "$INPUT_ONLY"
      add --ignore= "$INPUT_IGNORE"
      add --tolerate= "$INPUT_TOLERATE"
      add --client= "$INPUT_CLIENT"
      if [[ -z $old ]]; then
        [[ -f $new ]] || refuse "the input new names no file; correct it, or also set old"
        base=$(bash "$here/base.sh") || refuse "$base"
        [[ $new == /* ]] && old=$base:$new || old=$base:./$new
      fi
      arguments+=(-- "$old" "$new")
      ;;
    *) refuse "the input command takes verify or compare" ;;
  esac
  folder=$(bash "$here/install.sh") || refuse "$folder"
  # -I keeps a folder called monitor in the job's checkout from being run in our place.
  PATH=$PATH:$folder/uv/bin "$folder/venv/bin/python" -I -m monitor "${arguments[@]}"
}

code=0
(run) >"$report" 2>"$log.raw" || code=$?
tr -d '\r' <"$log.raw" >"$log"
cat "$report"
# The monitor escapes what it prints, but a traceback or another program's error may quote a site.
[[ -s $report ]] && annotation='^::(error|warning) ' || annotation='^$'
sed -E "/$annotation/!{s/^/> /;s/##\[/## [/g;}" "$log"

# Python also exits with 1 when it crashes, but then there is no report.
[[ -s $report ]] || ((code > 1)) || code=2
case $code in
  0) verdict=pass ;;
  1) verdict=fail ;;
  3) verdict=unknown ;;
  *) verdict=error ;;
esac
if [[ ! -s $report ]]; then
  { printf '## xenia-monitor could not run\n\n' && tail -n 40 "$log" | sed 's/^/    /'; } >"$report"
  echo "::error title=xenia-monitor could not run::$(tail -n 1 "$log" | sed 's/%/%25/g')"
fi
cat "$report" >>"$GITHUB_STEP_SUMMARY"
printf 'verdict=%s\nreport=%s\n' "$verdict" "$report" >>"$GITHUB_OUTPUT"
exit "$code"
