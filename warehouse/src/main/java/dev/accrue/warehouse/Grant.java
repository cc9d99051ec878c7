package dev.accrue.warehouse;

/**
 * A privilege on a table. In BigQuery it is an IAM role, and the grantee has its prefix, such as
 * {@code group:}.
 *
 * @param granteeType {@code group} or {@code role} in Redshift, and otherwise empty
 * @param grantee {@code public} for everyone
 */
public record Grant(String privilege, String granteeType, String grantee) {}
