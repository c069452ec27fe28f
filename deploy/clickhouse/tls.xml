<!-- HTTPS for the audit service, with the certificate from `interlock cluster secrets`. -->
<clickhouse>
  <https_port>8443</https_port>
  <openSSL>
    <server>
      <certificateFile>/run/interlock/tls.crt</certificateFile>
      <privateKeyFile>/run/interlock/tls.key</privateKeyFile>
      <verificationMode>none</verificationMode>
      <disableProtocols>sslv2,sslv3,tlsv1,tlsv1_1</disableProtocols>
    </server>
  </openSSL>
</clickhouse>
