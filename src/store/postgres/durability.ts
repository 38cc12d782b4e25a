/**
 * SQL expressions that make this transaction's COMMIT wait for the disk and for any synchronous standby, and warn if
 * that wait is cut short, whatever the role's settings are. The one stricter setting is kept.
 */
export const DURABLE = `
  set_config('synchronous_commit',
    CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true),
  set_config('client_min_messages', 'warning', true)`;

/** SQL for whether commits wait for a standby. */
export const HAS_STANDBY = "current_setting('synchronous_standby_names') <> ''";
