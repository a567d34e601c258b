name: voice-tests
scenarios: [scenarios/]
# To find which caller breaks the agent, call each scenario with several, more than once:
# callers:
#   - {voice: john}
#   - {voice: kristin, speed: 1.2}
#   - {name: noisy line, voice: norman, phone_band: true, noise_snr_db: 12}
# repeat: 3
limits:
  min_score: 90
