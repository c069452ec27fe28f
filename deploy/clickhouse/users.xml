<!-- Interlock's users on a ClickHouse server. Copy this file to
     /etc/clickhouse-server/users.d/interlock.xml, and give the server the hex
     SHA-256 of each password in the variable named here. Delete the users that
     you do not need. -->
<clickhouse>
  <profiles>
    <interlock_reader>
      <readonly>1</readonly>
      <max_execution_time>300</max_execution_time>
      <constraints>
        <!-- clickhouse-go and Grafana send it with every query. -->
        <max_execution_time><changeable_in_readonly/></max_execution_time>
      </constraints>
    </interlock_reader>
  </profiles>

  <users>
    <!-- For INTERLOCK_CLICKHOUSE_URL. ALTER is for migrations and retention. -->
    <interlock_audit>
      <password_sha256_hex from_env="INTERLOCK_AUDIT_PASSWORD_SHA256"/>
      <networks><ip>::/0</ip></networks>
      <profile>default</profile>
      <grants>
        <query>GRANT SELECT, INSERT, ALTER TABLE, CREATE DATABASE, CREATE TABLE ON interlock.*</query>
        <query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON AggregatingMergeTree</query>
      </grants>
    </interlock_audit>

    <!-- Reads every tenant: for an auditor's direct verify, and for the operator's Grafana. -->
    <interlock_auditor>
      <password_sha256_hex from_env="INTERLOCK_AUDITOR_PASSWORD_SHA256"/>
      <networks><ip>::/0</ip></networks>
      <profile>interlock_reader</profile>
      <grants>
        <query>GRANT SELECT ON interlock.*</query>
      </grants>
    </interlock_auditor>

    <!-- Reads the tenant "shop". Copy the whole block for each tenant, and change
         the tenant in all three filters: a table with no filter shows every row.
         mergeTreeIndex() ignores filters, so this user can learn the names of
         other tenants and roughly how many records they have. -->
    <interlock_analyst_shop>
      <password_sha256_hex from_env="INTERLOCK_ANALYST_SHOP_PASSWORD_SHA256"/>
      <networks><ip>::/0</ip></networks>
      <profile>interlock_reader</profile>
      <grants>
        <query>GRANT SELECT ON interlock.audit</query>
        <query>GRANT SELECT ON interlock.rollup</query>
        <query>GRANT SELECT ON interlock.checkpoints</query>
      </grants>
      <databases>
        <interlock>
          <audit><filter>tenant = 'shop'</filter></audit>
          <rollup><filter>tenant = 'shop'</filter></rollup>
          <checkpoints><filter>tenant = 'shop'</filter></checkpoints>
        </interlock>
      </databases>
    </interlock_analyst_shop>
  </users>
</clickhouse>
