import { expect, it } from 'vitest';
import { inferAccessFromName } from '../../../src/analysis/diff/tool-access.js';

const READS = `think calculate get_order listProducts HTTPGet user-lookup order_search get_refund_status
  search_direct_flight list_all_airports get_reservation_details get_booking check_seat_availability
  Read Grep Glob LS WebFetch TodoRead codebase_search git_diff git_show list_commits get_deploy_status get_commit
  hubspot-search-objects salesforce_describe_object get_pay_stub get_terms_and_conditions search_and_read
  mcp__deploy__get_logs files.read issue_read jira_issue_list pull_request_read sequential_thinking get_workflow_run`;

const WRITES = `zap_account forget find_and_delete find_and_zap getOrCreateUser search_and_book mark_as_read
  book_reservation cancel_reservation update_reservation_baggages send_certificate transfer_to_human_agents check_in
  Bash MultiEdit TodoWrite search_replace str_replace_editor git_checkout run_query db_run_query rerun_check
  rebuild_search_index refresh_view trello_archive_list reorder_list unpin_view convert_lead issue_check void_check
  hubspot-batch-update-objects mcp__search__reindex get_order_and_refund generate_preview`;

it.each([
  ['read', READS],
  ['write', WRITES],
])('infers %s access from the name', (access, names) => {
  expect(names.split(/\s+/).filter((name) => inferAccessFromName(name) !== access)).toEqual([]);
});

it('treats an unnamed tool as a write', () => {
  expect(inferAccessFromName('')).toBe('write');
});
