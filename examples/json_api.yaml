# yaml-language-server: $schema=../docs/recipe.schema.json
#
# Posts to a JSON API for one page of videos after another, until a page is
# empty. For the site, start `reelin demo --serve`, which prints its address,
# and then run:
#
#   reelin crawl examples/json_api.yaml --allow-private --config '{"url": "ADDRESS"}'

name: Little Pictures, by its API

config:
  url: http://127.0.0.1:8000

start:
  url: ${config.url}/api/videos
  json: '{"page": ${page}}'
  pages: { from: 1 }

rules:
  - each: $.videos[*]
    item:
      source_id: $.id
      title: $.title
      media_url: $.file
      thumbnail_url: $.cover
      detail_url: $.page
      author: $.author
      description: $.description
      duration_seconds: $.seconds
      published_at: $.published
      tags: $.tags[*]
