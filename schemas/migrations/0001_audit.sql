-- A row a record. The audit service writes the first seven columns. The rest are
-- copies from the leaf for queries, and verification compares them with it.
CREATE TABLE IF NOT EXISTS interlock.audit
(
    tenant LowCardinality(String),
    seq UInt64 COMMENT 'The index of the leaf in the tenant''s Merkle tree' CODEC(Delta, LZ4),
    batch UInt64 COMMENT 'The insert that wrote the row',
    leaf String COMMENT 'The metadata as JSON: the exact bytes that are hashed',
    content String COMMENT 'Redacted content, sealed under the user''s key; empty once expired' CODEC(NONE),
    hashes String COMMENT 'Of the leaf, and of the subtrees that it completes' CODEC(NONE),
    mark UInt64 COMMENT 'A keyed check of batch, seq and leaf' CODEC(NONE),

    m EPHEMERAL JSONExtract(leaf, 'Tuple(
        tenant String, content_digest String,
        id String, time String, type String, session_id String, parent_session String, turn_id String,
        event_id String, trace_id String, user_ref String, agent_id String, roles Array(String), key_id String,
        decision String, would_decide String, reasons Array(String), rules Array(String),
        findings Array(Tuple(type String)), unchecked Array(String), score Float64, tainted Bool, flagged Bool,
        intent String, tool String, effect String, risk String, action_id String, action_state String,
        attempt Int32, args_digest String, audit Map(String, String), approval_id String, approver String,
        sources Array(Tuple(id String, digest String, dropped String)), value_digests Array(String),
        actor String, target String, note String, latency_us Int64, tokens_in Int32, tokens_out Int32,
        model String, prompt_version String, policy_version String, detector_version String)'),

    id String DEFAULT tupleElement(m, 'id') COMMENT 'The record that a verdict names',
    time DateTime64(6, 'UTC') DEFAULT parseDateTime64BestEffortOrZero(tupleElement(m, 'time'), 6, 'UTC') CODEC(Delta, LZ4),
    type LowCardinality(String) DEFAULT tupleElement(m, 'type'),
    session_id String DEFAULT tupleElement(m, 'session_id'),
    parent_session String DEFAULT tupleElement(m, 'parent_session'),
    turn_id String DEFAULT tupleElement(m, 'turn_id'),
    event_id String DEFAULT tupleElement(m, 'event_id'),
    trace_id String DEFAULT tupleElement(m, 'trace_id'),
    user_ref String DEFAULT tupleElement(m, 'user_ref') COMMENT 'A keyed pseudonym',
    agent_id LowCardinality(String) DEFAULT tupleElement(m, 'agent_id'),
    roles Array(LowCardinality(String)) DEFAULT tupleElement(m, 'roles'),
    key_id LowCardinality(String) DEFAULT tupleElement(m, 'key_id'),

    decision LowCardinality(String) DEFAULT tupleElement(m, 'decision'),
    would_decide LowCardinality(String) DEFAULT tupleElement(m, 'would_decide'),
    reasons Array(LowCardinality(String)) DEFAULT tupleElement(m, 'reasons'),
    rules Array(LowCardinality(String)) DEFAULT tupleElement(m, 'rules'),
    findings Array(LowCardinality(String)) DEFAULT arraySort(arrayDistinct(tupleElement(tupleElement(m, 'findings'), 'type')))
        COMMENT 'Their types; the leaf has rules and offsets',
    unchecked Array(LowCardinality(String)) DEFAULT tupleElement(m, 'unchecked'),
    score Float64 DEFAULT tupleElement(m, 'score'),
    tainted Bool DEFAULT tupleElement(m, 'tainted'),
    flagged Bool DEFAULT tupleElement(m, 'flagged'),
    intent LowCardinality(String) DEFAULT tupleElement(m, 'intent'),

    tool LowCardinality(String) DEFAULT tupleElement(m, 'tool'),
    effect LowCardinality(String) DEFAULT tupleElement(m, 'effect'),
    risk LowCardinality(String) DEFAULT tupleElement(m, 'risk'),
    action_id String DEFAULT tupleElement(m, 'action_id'),
    action_state LowCardinality(String) DEFAULT tupleElement(m, 'action_state'),
    attempt Int32 DEFAULT tupleElement(m, 'attempt'),
    args_digest String DEFAULT tupleElement(m, 'args_digest'),
    audit Map(String, String) DEFAULT tupleElement(m, 'audit') COMMENT 'The arguments that the tool''s audit key lists',
    approval_id String DEFAULT tupleElement(m, 'approval_id'),
    approver String DEFAULT tupleElement(m, 'approver'),

    sources Array(String)
        DEFAULT arrayFilter((x, d) -> d = '', tupleElement(tupleElement(m, 'sources'), 'id'), tupleElement(tupleElement(m, 'sources'), 'dropped'))
        COMMENT 'The context items that the model was shown',
    source_digests Array(String)
        DEFAULT arrayFilter((x, d) -> d = '', tupleElement(tupleElement(m, 'sources'), 'digest'), tupleElement(tupleElement(m, 'sources'), 'dropped')),
    value_digests Array(String) DEFAULT tupleElement(m, 'value_digests') COMMENT 'Keyed digests of the addresses, links and ids in the step',

    actor String DEFAULT tupleElement(m, 'actor'),
    target String DEFAULT tupleElement(m, 'target'),
    note String DEFAULT tupleElement(m, 'note'),

    latency_us Int64 DEFAULT tupleElement(m, 'latency_us'),
    tokens_in Int32 DEFAULT tupleElement(m, 'tokens_in'),
    tokens_out Int32 DEFAULT tupleElement(m, 'tokens_out'),
    model LowCardinality(String) DEFAULT tupleElement(m, 'model'),
    prompt_version LowCardinality(String) DEFAULT tupleElement(m, 'prompt_version'),
    policy_version LowCardinality(String) DEFAULT tupleElement(m, 'policy_version'),
    detector_version LowCardinality(String) DEFAULT tupleElement(m, 'detector_version'),

    INDEX by_batch batch TYPE minmax GRANULARITY 1,
    INDEX by_time time TYPE minmax GRANULARITY 1,
    INDEX by_id id TYPE minmax GRANULARITY 1, -- ids begin with their time
    INDEX by_type type TYPE set(64) GRANULARITY 1, -- for the rare ones, such as kills and reviews
    INDEX by_session session_id TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_parent parent_session TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_user user_ref TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX by_action action_id TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX by_source sources TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX by_source_digest source_digests TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX by_value value_digests TYPE bloom_filter(0.01) GRANULARITY 1
)
ENGINE = MergeTree
-- A batch lies in one partition, so its insert is atomic.
PARTITION BY intDiv(batch, 1000000)
ORDER BY (tenant, seq)
SETTINGS index_granularity = 4096, non_replicated_deduplication_window = 1000,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1,
    old_parts_lifetime = 30, min_bytes_for_wide_part = 134217728,
    -- Fewer, wider merges copy each row fewer times.
    merge_selector_base = 20,
    -- Larger buffers slow each write with page faults, and smaller ones slow scans.
    max_compress_block_size = 262144,
    -- Retention rewrites the parts that it touches, so they stay small.
    max_bytes_to_merge_at_max_space_in_pool = 4294967296;

-- Copies of the checkpoints. A copy may be here more than once.
CREATE TABLE IF NOT EXISTS interlock.checkpoints
(
    tenant LowCardinality(String),
    number UInt64,
    note String COMMENT 'The signed checkpoint'
)
ENGINE = MergeTree
ORDER BY (tenant, number)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- Counts for dashboards, once by the minute and once by the hour: always pick one
-- grain. Rows merge over time, so always aggregate.
CREATE TABLE IF NOT EXISTS interlock.rollup
(
    tenant LowCardinality(String),
    grain Enum16('minute' = 60, 'hour' = 3600),
    time DateTime('UTC') CODEC(Delta, LZ4),
    type LowCardinality(String),
    decision LowCardinality(String),
    would_decide LowCardinality(String),
    agent_id LowCardinality(String),
    tool LowCardinality(String),
    risk LowCardinality(String),
    action_state LowCardinality(String),
    model LowCardinality(String),
    policy_version LowCardinality(String),
    reasons Array(LowCardinality(String)),
    rules Array(LowCardinality(String)),
    findings Array(LowCardinality(String)),

    records SimpleAggregateFunction(sum, UInt64),
    tokens_in SimpleAggregateFunction(sum, Int64),
    tokens_out SimpleAggregateFunction(sum, Int64),
    latency_us AggregateFunction(quantilesBFloat16(0.5, 0.99), Int64),
    batch SimpleAggregateFunction(max, UInt64) COMMENT 'The newest batch counted here',

    INDEX by_batch batch TYPE minmax GRANULARITY 1
)
ENGINE = AggregatingMergeTree
ORDER BY (grain, tenant, time, type, decision, would_decide, agent_id, tool, risk, action_state, model, policy_version, reasons, rules, findings)
SETTINGS non_replicated_deduplication_window = 1000, merge_selector_base = 20, max_compress_block_size = 262144,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;
