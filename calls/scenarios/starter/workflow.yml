name: Voice tests

on: [pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  voice-tests:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      # Set these two among the repository's variables.
      # Where your copy of Voice Lab is: git+https://..., a wheel's address, or a folder of this repository.
      VOICELAB_SOURCE: ${{ vars.VOICELAB_SOURCE }}
      # Such as ws://localhost:7860/ws.
      AGENT: ${{ vars.VOICELAB_AGENT }}
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - name: Keep the speech models between runs
        uses: actions/cache@v4
        with:
          path: ~/.cache/voicelab
          key: voicelab-models
      # If the agent is to run on this machine, start it here, in the background.
      - name: Call the agent
        run: >
          uvx --from "${VOICELAB_SOURCE:?Set the variable VOICELAB_SOURCE}"
          voicelab suite voice-tests --agent "${AGENT:?Set the variable VOICELAB_AGENT}" --junit voice-tests.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: voice-tests
          path: voice-tests.xml
