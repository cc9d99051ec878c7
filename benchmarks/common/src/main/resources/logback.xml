<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{0}: %message%n</pattern>
    </encoder>
  </appender>
  <root level="${log.level:-error}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
