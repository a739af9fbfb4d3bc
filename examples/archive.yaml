# yaml-language-server: $schema=../docs/recipe.schema.json
#
# Has no rules, so it only archives. For the site, start `reelin demo --serve`,
# which prints its address, and then run:
#
#   reelin crawl examples/archive.yaml --allow-private --config '{"url": "ADDRESS"}'

name: Little Pictures, archived

config:
  url: http://127.0.0.1:8000

start: ${config.url}

discover:
  sitemaps: true

scope:
  exclude: /media/

quota:
  urls: 5000
  bytes: 500MB
  time: 1h
