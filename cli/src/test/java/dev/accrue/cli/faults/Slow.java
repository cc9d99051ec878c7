package dev.accrue.cli.faults;

import dev.accrue.compiler.StartsServers;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** A scenario that waits out real sessions and time-outs. It runs only with {@code -Dslow}. */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@StartsServers
@Tag("slow")
@EnabledIfSystemProperty(named = "slow", matches = ".*")
@interface Slow {}
