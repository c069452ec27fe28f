<!-- Written again at each start of the engine. -->
<clickhouse>
  <!-- Never a tcp_port: one wrong password there aborts the process. -->
  <listen_host>127.0.0.1</listen_host>
  <http_port>%d</http_port>
  <users_config>users.xml</users_config>
  <!-- Only the proxy is served. The quota of the user "default" is not enough:
       a query with no table, such as SELECT file('...'), is exempt from it. -->
  <http_handlers>
    <rule>
      <url>/ping</url>
      <handler><type>static</type><response_content>Ok.&#10;</response_content></handler>
    </rule>
    <rule>
      <headers><X-Interlock-Proxy>%s</X-Interlock-Proxy></headers>
      <handler><type>dynamic_query_handler</type><query_param_name>query</query_param_name></handler>
    </rule>
  </http_handlers>
  <keep_alive_timeout>30</keep_alive_timeout>
  <timezone>UTC</timezone>

  <!-- The engine shares a small machine with the pipeline. -->
  <background_pool_size>2</background_pool_size>
  <background_merges_mutations_concurrency_ratio>2</background_merges_mutations_concurrency_ratio>
  <background_schedule_pool_size>4</background_schedule_pool_size>
  <background_common_pool_size>2</background_common_pool_size>
  <background_move_pool_size>1</background_move_pool_size>
  <background_fetches_pool_size>1</background_fetches_pool_size>
  <mark_cache_size>134217728</mark_cache_size>
  <merge_tree>
    <!-- These must fit the small pool. -->
    <number_of_free_entries_in_pool_to_execute_mutation>1</number_of_free_entries_in_pool_to_execute_mutation>
    <number_of_free_entries_in_pool_to_lower_max_size_of_merge>2</number_of_free_entries_in_pool_to_lower_max_size_of_merge>
    <number_of_free_entries_in_pool_to_execute_optimize_entire_partition>1</number_of_free_entries_in_pool_to_execute_optimize_entire_partition>
    <!-- Each file of a part is synced, and each sync delays those of the bus. -->
    <packed_skip_index_max_bytes>1048576</packed_skip_index_max_bytes>
    <!-- No query here gains from statistics, and each merge would pay for them. -->
    <auto_statistics_types></auto_statistics_types>
  </merge_tree>
</clickhouse>
