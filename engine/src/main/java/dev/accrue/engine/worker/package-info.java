/**
 * The threads that carry out an instance's actions, and the pace at which writers commit. Start
 * with {@link dev.accrue.engine.worker.Worker}.
 */
@NullMarked
package dev.accrue.engine.worker;

import org.jspecify.annotations.NullMarked;
