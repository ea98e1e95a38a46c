name: xenia-monitor
description: Fail a pull request that takes something from the agents that rely on an MCP server or an API.

inputs:
  command:
    description: verify or compare.
    default: verify
  working-directory:
    description: The folder to run in. Other paths start there.
    default: .
  fail-on:
    description: The least severity that fails, warning or critical.
    default: warning
  accepted:
    description: A file that lists the ids of causes that may pass.
  full:
    description: true to leave no change out of a long report.
    default: "false"
  config:
    description: For verify. The config, if it is not sites.toml.
  lock-file:
    description: For verify. The lock file, if it is not xenia-monitor.lock beside the config.
  sites:
    description: For verify. The sites to check, one on each line, if not all.
  new:
    description: For compare, which needs it. A file, a URL or REVISION:PATH.
  old:
    description: For compare. The same, if it is not the file `new` as it was before this change.
  only:
    description: For compare. Patterns of the findings to judge, one on each line.
  ignore:
    description: For compare. Patterns of the findings to leave out, one on each line.
  tolerate:
    description: For compare. Types of change that pass, one TYPE or TYPE=PATTERN on each line.
  client:
    description: For compare. The clients that must take an MCP server's tools, one on each line.

outputs:
  verdict:
    description: pass, fail, unknown, or error if the command could not run.
    value: ${{ steps.run.outputs.verdict }}
  report:
    description: The path of the report, in Markdown.
    value: ${{ steps.run.outputs.report }}

runs:
  using: composite
  steps:
    - id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # In a container job, only the variable has the path as the container sees it.
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ACCEPTED: ${{ inputs.accepted }}
        INPUT_FULL: ${{ inputs.full }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_LOCK_FILE: ${{ inputs.lock-file }}
        INPUT_SITES: ${{ inputs.sites }}
        INPUT_NEW: ${{ inputs.new }}
        INPUT_OLD: ${{ inputs.old }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_IGNORE: ${{ inputs.ignore }}
        INPUT_TOLERATE: ${{ inputs.tolerate }}
        INPUT_CLIENT: ${{ inputs.client }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        PUSH_BEFORE: ${{ github.event.before }}
