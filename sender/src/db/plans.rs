//! The statements whose cost must not grow with the ledger, and the index that each must use.

use lacre::UnixTime;
use sqlx::{AssertSqlSafe, Connection as _};

use super::ops::attempts::AttemptList;
use super::ops::deletion::{Deletion, Kept};
use super::ops::event_list::{EventList, Scan};
use super::ops::queue::{Progress, Queued};
use super::ops::sweeps::Sweep;
use super::{Connection, Db, Purpose};
use crate::model::lease::{Lease, Place};
use crate::model::tenant::{Sight, Tenant};
use crate::{DeliveryStatus, EventFilter, Paging};

const NOW: UnixTime = UnixTime::from_seconds(1);

/// One large, old merchant with a backlog, then many small ones: what misleads a planner that has statistics.
const LEDGER: &str = "
    INSERT INTO lacre_events (seq, id, organization, livemode, created_at, type)
      WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
      SELECT i, 'evt_' || i, CASE WHEN i < 15000 THEN 'org_a' ELSE 'org_' || (i % 500) END, 0, i, 't.' || (i % 3) FROM n;
    INSERT INTO lacre_deliveries (event, endpoint, owner, livemode, is_foreign, created_at, status, due_at)
      SELECT seq, CASE WHEN seq < 15000 THEN 1 ELSE 2 + seq % 500 END, organization, 0, 0, seq, 'failed', seq FROM lacre_events;
    INSERT INTO lacre_attempts (seq, event, tag, endpoint, owner, livemode, attempted_at, duration, is_success)
      SELECT event, event, '', endpoint, owner, 0, 0, 0, 0 FROM lacre_deliveries;
    ANALYZE";

/// The plan of each statement that the call makes must name the index, and read no large table whole.
macro_rules! expect {
    ($db:ident . $call:ident ($($argument:expr),*) => $index:expr) => {{
        $db.plan = Some(String::new());
        _ = $db.$call($($argument),*).await;
        let (plan, index) = ($db.plan.take().unwrap(), $index);
        let walks = |line: &str| line.contains("Seq Scan") || ["SCAN e ", "SCAN d USING", "SCAN a ", "SCAN lacre_"].iter().any(|start| format!("{line} ").starts_with(start));
        assert!(plan.contains(index) && !plan.lines().any(walks), "{} must use {index}:\n{plan}", stringify!($call));
        plan
    }};
}

async fn check_lists(db: &mut Connection<'_>) {
    let (filter, paging) = (&EventFilter::default(), &Paging::default());
    let by_object = &EventFilter { related_object: Some("inv_1".into()), ..filter.clone() };
    let (merchant, operator) =
        (Sight { organization: Some("org_a"), livemode: false }, Sight { organization: None, livemode: false });
    let failed = Scan::Missed(DeliveryStatus::Failed);
    let scans = [
        (merchant, Scan::Own, "lacre_events_by_organization "),
        (merchant, Scan::Kind("t.1 "), "lacre_events_by_organization_and_kind"),
        (merchant, Scan::Foreign, "lacre_deliveries_foreign"),
        (merchant, failed, "lacre_deliveries_missed_by_owner"),
        (operator, Scan::Own, "lacre_events_by_time"),
        (operator, Scan::Kind("t.1 "), "lacre_events_by_kind"),
        (operator, failed, "lacre_deliveries_missed_by_time"),
    ];
    for (sight, scan, index) in scans {
        let list = EventList { sight, filter, endpoint: None, paging, cursor: None, leases_end_by: NOW };
        let plan = expect!(db.scan_events(&list, scan) => index);
        assert!(!plan.contains("ORDER BY") && !plan.contains("Sort"), "{index} must be in list order:\n{plan}");
    }
    let list =
        EventList { sight: merchant, filter: by_object, endpoint: None, paging, cursor: None, leases_end_by: NOW };
    expect!(db.scan_events(&list, Scan::Object) => "lacre_events_by_object");
    expect!(db.scan_events(&EventList { filter, ..list }, Scan::Among("[1, 2]")) => db.either("rowid=?", "lacre_events_pkey"));
    expect!(db.events_due(&list) => "lacre_deliveries_open");
    expect!(db.events_sent_to(1) => "lacre_attempts_by_endpoint");
    expect!(db.listed_kinds(merchant) => "lacre_events_by_organization_and_kind");
    expect!(db.event_position(merchant, "evt_1") => db.either("lacre_events_by_id", "lacre_events_id_key"));
    for (sight, endpoint, index) in
        [(merchant, None, "by_owner"), (merchant, Some(1), "by_endpoint"), (operator, None, "by_mode")]
    {
        expect!(db.attempt_page(AttemptList { sight, event: None, endpoint }, paging, None) => index);
    }
}

async fn check_queue(db: &mut Connection<'_>) {
    let by_key = db.either("PRIMARY KEY (event=? AND endpoint=?)", "lacre_deliveries_pkey");
    let lease = Lease { event: 1, endpoint: 1, token: 1, place: Place(0) };
    let queued = Queued { event: 1, endpoint: 1, event_type: String::new(), pauses: 0 };
    let progress = Progress {
        event: 1,
        endpoint: 1,
        token: None,
        is_success: true,
        attempted_at: NOW,
        http_code: None,
        tries: 0,
        retry_at: None,
    };
    expect!(db.endpoints_with_due_work(NOW) => "lacre_deliveries_open");
    expect!(db.due_deliveries(&[(1, 32)], NOW) => "lacre_deliveries_open");
    expect!(db.take_leases(&[lease], NOW) => by_key);
    expect!(db.move_leases(&[lease], None) => by_key);
    expect!(db.note_progress(&[progress]) => by_key);
    expect!(db.discard(&[&queued]) => by_key);
    expect!(db.versions(&[Tenant::new("org_a", false)]) => db.either("PRIMARY KEY", "lacre_organizations_pkey"));
    for (is_recovery, index) in [(false, "lacre_deliveries_open"), (true, "lacre_deliveries_missed_by_endpoint")] {
        let sweep = Sweep { endpoint: 1, is_recovery, after_time: 0, after_event: 0, last_event: 0, asked_at: 0 };
        expect!(db.sweep_page(&sweep, 100) => index);
    }
    expect!(db.aged_events(Kept::Payloads, 0, NOW, 100) => "lacre_events_by_time");
    expect!(db.delete_events(&[1], Deletion::Retention) => db.either("PRIMARY KEY (event=?)", "lacre_deliveries_pkey"));
}

/// On an empty ledger, whose plans a connection keeps, and on one with statistics.
async fn check(location: &str) {
    let db = Db::open(location.into()).await.unwrap();
    for script in ["", LEDGER] {
        let mut filling = db.connect(Purpose::Migrate).await.unwrap();
        filling.script(script).await.unwrap();
        filling.commit().await.unwrap();
        let mut db = db.connect(Purpose::Change).await.unwrap();
        check_lists(&mut db).await;
        check_queue(&mut db).await;
    }
}

#[tokio::test]
async fn sqlite_uses_its_indexes() {
    check(tempfile::tempdir().unwrap().path().join("lacre.db").to_str().unwrap()).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: `make test-services` runs it"]
async fn postgres_uses_its_indexes() {
    let (server, name) = (std::env::var("TEST_POSTGRES_URL").unwrap(), format!("plans_{}", rand::random::<u64>()));
    let mut admin = sqlx::PgConnection::connect(&server).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&mut admin).await.unwrap();
    check(&format!("{}/{name}", server.rsplit_once('/').unwrap().0)).await;
}
