version: "2"
sql:
  - engine: postgresql
    schema: db/migrations
    queries: db/queries
    gen:
      go:
        package: dbgen
        out: internal/gen/dbgen
        sql_package: pgx/v5
        emit_pointers_for_null_types: true
        emit_empty_slices: true
        omit_unused_structs: true
        query_parameter_limit: 3
        initialisms: [id, url, sha256, mime, fps, json]
        overrides:
          - db_type: timestamptz
            go_type: time.Time
          - db_type: timestamptz
            nullable: true
            go_type: { import: time, type: Time, pointer: true }
          - db_type: pg_catalog.int4
            go_type: int
          - db_type: integer
            go_type: int
          - db_type: int4
            go_type: int
          - column: runs.status
            go_type: github.com/reelin-dev/reelin/internal/model.RunStatus
          - column: runs.stop_reason
            go_type: github.com/reelin-dev/reelin/internal/model.StopReason
          - column: runs.trigger
            go_type: github.com/reelin-dev/reelin/internal/model.Trigger
          - column: items.status
            go_type: github.com/reelin-dev/reelin/internal/model.ItemStatus
          - column: items.stage
            go_type: github.com/reelin-dev/reelin/internal/model.Stage
          - column: items.reason
            go_type: github.com/reelin-dev/reelin/internal/fault.Reason
          - column: items.data
            go_type: github.com/reelin-dev/reelin/internal/crawler/protocol.Item
          - column: items.info
            go_type: { import: github.com/reelin-dev/reelin/internal/media, type: Info, pointer: true }
          - column: rounds.progress
            go_type: github.com/reelin-dev/reelin/internal/model.Progress
          - column: crawlers.kind
            go_type: github.com/reelin-dev/reelin/internal/model.CrawlerKind
          - column: plans.kind
            go_type: github.com/reelin-dev/reelin/internal/model.CrawlerKind
          - column: "*.settings"
            go_type: github.com/reelin-dev/reelin/internal/crawler.Settings
          - column: "*.secrets"
            go_type: github.com/reelin-dev/reelin/internal/crawler.Secrets
          - column: crawlers.schedule
            go_type: { import: github.com/reelin-dev/reelin/internal/crawler/schedule, type: Spec, pointer: true }
          - column: items.evidence
            go_type: { import: github.com/reelin-dev/reelin/internal/model, type: Evidence, pointer: true }
          - column: exports.request
            go_type: github.com/reelin-dev/reelin/internal/model.ExportInput
          - column: exports.report
            go_type: github.com/reelin-dev/reelin/internal/model.ExportReport
          - column: jobs.request
            go_type: github.com/reelin-dev/reelin/internal/model.JobInput
          - column: jobs.status
            go_type: github.com/reelin-dev/reelin/internal/model.JobStatus
          - column: jobs.removed
            go_type: { import: github.com/reelin-dev/reelin/internal/model, type: JobEntry, slice: true }
          - column: jobs.kept
            go_type: { import: github.com/reelin-dev/reelin/internal/model, type: JobEntry, slice: true }
          - column: jobs.pairs
            go_type: { import: github.com/reelin-dev/reelin/internal/model, type: JobPair, slice: true }
          - column: jobs.problems
            go_type: { import: github.com/reelin-dev/reelin/internal/model, type: JobProblem, slice: true }
  # Only package library can import this one, so nothing else can write a video.
  - engine: postgresql
    schema: db/migrations
    queries: db/queries/library
    gen:
      go:
        package: librarydb
        out: internal/library/internal/librarydb
        sql_package: pgx/v5
        emit_pointers_for_null_types: true
        emit_empty_slices: true
        omit_unused_structs: true
        query_parameter_limit: 1
        initialisms: [id, url, sha256]
        overrides:
          - db_type: timestamptz
            go_type: time.Time
          - db_type: timestamptz
            nullable: true
            go_type: { import: time, type: Time, pointer: true }
          - db_type: pg_catalog.int4
            go_type: int
          - db_type: integer
            go_type: int
          - db_type: int4
            go_type: int
          - column: videos.metadata
            go_type: github.com/reelin-dev/reelin/internal/crawler/protocol.Metadata
          - column: videos.unedited
            go_type: { import: github.com/reelin-dev/reelin/internal/crawler/protocol, type: Metadata, pointer: true }
          - column: scanned_files.metadata
            go_type: github.com/reelin-dev/reelin/internal/crawler/protocol.Metadata
          - column: videos.info
            go_type: github.com/reelin-dev/reelin/internal/media.Info
          - column: videos.tiles
            go_type: { import: github.com/reelin-dev/reelin/internal/media, type: Tiles, pointer: true }
          - column: videos.terms
            go_type: github.com/jackc/pgx/v5/pgtype.TSVector
          - column: videos.removal
            go_type: github.com/reelin-dev/reelin/internal/model.RemovalReason
          - column: copies.kind
            go_type: github.com/reelin-dev/reelin/internal/model.CopyKind
          - column: copies.state
            go_type: github.com/reelin-dev/reelin/internal/model.CopyState
          - column: copies.data
            go_type: github.com/reelin-dev/reelin/internal/crawler/protocol.Item
          - column: copies.info
            go_type: github.com/reelin-dev/reelin/internal/media.Info
          - column: copies.evidence
            go_type: github.com/reelin-dev/reelin/internal/model.Evidence
          - column: crawlers.settings
            go_type: github.com/reelin-dev/reelin/internal/crawler.Settings
          - column: trash.info
            go_type: github.com/reelin-dev/reelin/internal/media.Info
          - column: trash.reason
            go_type: github.com/reelin-dev/reelin/internal/model.RemovalReason
