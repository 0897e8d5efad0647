// The OTLP messages, with the field numbers of opentelemetry-proto v1. Fields that flight does not read are omitted.

/**
 * Uses proto2 syntax, whose wire format is the same. A proto3 decoder would reject a whole request if a length limit cut
 * one attribute inside a UTF-8 sequence.
 */
export const OTLP_MESSAGES = `
syntax = "proto2";

message ExportTraceServiceRequest { repeated ResourceSpans resource_spans = 1; }
message ResourceSpans { optional Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
message ScopeSpans { optional Scope scope = 1; repeated Span spans = 2; }

message ExportLogsServiceRequest { repeated ResourceLogs resource_logs = 1; }
message ResourceLogs { optional Resource resource = 1; repeated ScopeLogs scope_logs = 2; }
message ScopeLogs { optional Scope scope = 1; repeated LogRecord log_records = 2; }

message Resource { repeated KeyValue attributes = 1; }
message Scope { optional string name = 1; optional string version = 2; repeated KeyValue attributes = 3; }

message Span {
  optional bytes trace_id = 1;
  optional bytes span_id = 2;
  optional bytes parent_span_id = 4;
  optional string name = 5;
  optional int32 kind = 6;
  optional fixed64 start_time_unix_nano = 7;
  optional fixed64 end_time_unix_nano = 8;
  repeated KeyValue attributes = 9;
  optional uint32 dropped_attributes_count = 10;
  repeated Event events = 11;
  optional uint32 dropped_events_count = 12;
  repeated Link links = 13;
  optional Status status = 15;
}
message Event { optional fixed64 time_unix_nano = 1; optional string name = 2; repeated KeyValue attributes = 3; }
message Link { optional bytes trace_id = 1; optional bytes span_id = 2; repeated KeyValue attributes = 4; }
message Status { optional string message = 2; optional int32 code = 3; }

message LogRecord {
  optional fixed64 time_unix_nano = 1;
  optional int32 severity_number = 2;
  optional string severity_text = 3;
  optional AnyValue body = 5;
  repeated KeyValue attributes = 6;
  optional bytes trace_id = 9;
  optional bytes span_id = 10;
  optional fixed64 observed_time_unix_nano = 11;
  optional string event_name = 12;
}

message KeyValue { optional string key = 1; optional AnyValue value = 2; }
message AnyValue {
  oneof value {
    string string_value = 1;
    bool bool_value = 2;
    int64 int_value = 3;
    double double_value = 4;
    ArrayValue array_value = 5;
    KeyValueList kvlist_value = 6;
    bytes bytes_value = 7;
  }
}
message ArrayValue { repeated AnyValue values = 1; }
message KeyValueList { repeated KeyValue values = 1; }
`;

/** The message types and the OTLP/JSON keys of each signal that is decoded. */
export const SIGNALS = {
  traces: {
    requestType: 'ExportTraceServiceRequest',
    recordType: 'Span',
    resourcesKey: 'resourceSpans',
    scopesKey: 'scopeSpans',
    recordsKey: 'spans',
  },
  logs: {
    requestType: 'ExportLogsServiceRequest',
    recordType: 'LogRecord',
    resourcesKey: 'resourceLogs',
    scopesKey: 'scopeLogs',
    recordsKey: 'logRecords',
  },
} as const;

export type Signal = keyof typeof SIGNALS;
