<!-- Written again at each start of the engine. -->
<clickhouse>
  <profiles>
    <default>
      <log_queries>0</log_queries>
      <query_profiler_real_time_period_ns>0</query_profiler_real_time_period_ns>
      <query_profiler_cpu_time_period_ns>0</query_profiler_cpu_time_period_ns>
      <compile_expressions>0</compile_expressions>
      <compile_aggregate_expressions>0</compile_aggregate_expressions>
      <compile_sort_description>0</compile_sort_description>
      <constraints>
        <!-- clickhouse-go and Grafana send it with every query. -->
        <max_execution_time><changeable_in_readonly/></max_execution_time>
      </constraints>
    </default>
  </profiles>
  <users>
    <!-- The engine logs in to itself as this user, with no password. Its
         start-up uses up the quota, so whoever comes later is refused. -->
    <default>
      <password></password>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>default</profile>
      <quota>startup</quota>
      <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
    </default>
    <interlock>
      <password_sha256_hex>%x</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>default</profile>
      <quota>unlimited</quota>
    </interlock>
  </users>
  <quotas>
    <startup>
      <interval>
        <duration>2147483647</duration>
        <queries>2</queries>
      </interval>
    </startup>
    <unlimited/>
  </quotas>
</clickhouse>
