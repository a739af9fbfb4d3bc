# yaml-language-server: $schema=../docs/recipe.schema.json
#
# Walks a paged HTML listing and reads each video's own page. For the site,
# start `reelin demo --serve`, which prints its address, and then run:
#
#   reelin crawl examples/listing.yaml --allow-private --config '{"url": "ADDRESS"}'

name: Little Pictures, by its listing

config:
  url: http://127.0.0.1:8000

start: ${config.url}

rules:
  - name: cards
    each: a.card
    follow:
      url: "@href"
      # Known before the page is fetched, so a video that was seen costs no request.
      source_id: "@data-id"

  - name: older videos
    follow:
      url: a[rel=next]@href

  - name: video
    match: /watch/
    item:
      title: h1
      media_url: video@src
      thumbnail_url: video@poster
      author: .author
      description: .description
      duration_seconds: .duration
      published_at: time@datetime
      tags: .tags li
