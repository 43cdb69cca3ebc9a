# Errand's config. Every key is optional; docs/config.md describes them all.
# ${VAR} and ${VAR:-default} read the environment. Relative paths start at this file.

data_dir: ./data          # the database; default: errand in your user's data folder
timezone: Europe/Berlin   # for people who have not set their own with /timezone
offline: false            # true: contact only the gateways and the servers named here
log_level: info

llm:
  api_key: ${OPENAI_API_KEY}
  model: ${BOT_MODEL:-}   # at OpenAI there is a default
  # For a local server, leave out the key and give its address and real context size:
  # base_url: http://127.0.0.1:11434/v1
  # context_tokens: 8192
  # Tried in order when the model above is down:
  # fallbacks:
  #   - {base_url: "http://127.0.0.1:8080/v1", model: local}

# At OpenAI all three have defaults. Elsewhere, naming a model switches them on.
embeddings:
  model: ""               # without one, documents and facts are searched by keyword
transcription:
  model: ""
speech:
  model: ""               # without one, gTTS speaks, which sends the text to Google
  language: en

# A gateway is on once it has a token. With none, the bot chats in the terminal.
# With no owner, the bot prints a code with which the first one pairs.
gateways:
  telegram:
    token: ${TELEGRAM_BOT_TOKEN}
    owners: []            # user ids, such as [123456789]
    allow: []
  slack:
    bot_token: ${SLACK_BOT_TOKEN}
    app_token: ${SLACK_APP_TOKEN}
    user_token: ${SLACK_USER_TOKEN}   # optional: for Slack's own search
    owners: []            # member ids, such as [U012AB3CD]
    allow: []             # [workspace] admits every full member, and no guest
  discord:
    token: ${DISCORD_BOT_TOKEN}
    owners: []
    allow: []

# With an OAuth client, each person connects their own Gmail, Calendar and Drive with /connect google.
platform:
  google:
    client_id: ${GOOGLE_CLIENT_ID}
    client_secret: ${GOOGLE_CLIENT_SECRET}

mail_domains: []          # the team's own: "Always allow" for one address there covers the domain

http:
  allow_private: []       # hosts or networks that the model's URLs may reach
  # A secret that the bot adds for one host, and the model never sees:
  # credentials:
  #   - {host: api.github.com, value: "Bearer ${GITHUB_TOKEN}"}

search:                   # with none of these, Tavily's keyless mode is tried
  tavily_api_key: ${TAVILY_API_KEY}
  brave_api_key: ${BRAVE_API_KEY}
  searxng_url: ${SEARXNG_URL}

routines: []
# - {name: standup, cron: "25 9 * * mon-fri", remind: Standup in five minutes.}

budgets:                  # caps for one day
  routine: {tokens: 1000000}

skills:
  paths: []               # folders of skills, watched for edits
  execution: sandbox      # sandbox | container | host | disabled

# mcp:
#   - {name: tracker, url: "https://mcp.example.com/mcp", headers: {Authorization: "Bearer ${TRACKER_TOKEN}"}}
# openapi:
#   - {name: pets, spec: ./pets.yaml}

agents:
  - name: default
    instructions: ""
    approvals: {}         # such as {gmail_trash: deny, "drive_*": ask}
