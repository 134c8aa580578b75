//! Every mix of filters gives what a reading of all the events would.

use lacre_sender::{Actor, DeliveryStatus, Event, EventFilter, Mode, Paging, Publication};
use serde_json::json;

use crate::world::{Place, World, id_in, publish_many, route};

crate::on_both!(filters_agree_with_a_full_reading_whether_their_events_are_few_or_many);

async fn first_page(actor: &Actor, filter: &EventFilter) -> Vec<String> {
    let page = actor.events(filter, &Paging { limit: 20, ..Paging::default() }).await.unwrap();
    page.data.into_iter().map(|event| event.id).collect()
}

async fn everything(actor: &Actor) -> Vec<Event> {
    let mut all = Vec::<Event>::new();
    loop {
        let paging = Paging { limit: 100, starting_after: all.last().map(|last| last.id.clone()), ending_before: None };
        let page = actor.events(&EventFilter::default(), &paging).await.unwrap();
        all.extend(page.data);
        if !page.has_more {
            return all;
        }
    }
}

fn passes(event: &Event, filter: &EventFilter) -> bool {
    let is_wanted = |delivery: &lacre_sender::Delivery| {
        filter.status.is_none_or(|status| status == delivery.status)
            && filter.endpoint.as_ref().is_none_or(|id| *id == delivery.endpoint)
    };
    filter.event_type.as_ref().is_none_or(|wanted| *wanted == event.event_type)
        && filter.organization.as_ref().is_none_or(|wanted| *wanted == event.organization)
        && (filter.status.is_none() && filter.endpoint.is_none() || event.deliveries.iter().any(is_wanted))
}

async fn filters_agree_with_a_full_reading_whether_their_events_are_few_or_many(place: Place) {
    let world = World::new(place).await;
    let (operator, platform) = (world.sender.operator(Mode::Test), world.shop.with("organization", "org_p"));
    world.sink.answer("/down", 500, None);
    let endpoints = [
        world.endpoint("/up").await,
        route(&world.shop.add_endpoint(&world.sink.url("/down"), json!({ "events": ["a.rare"] })).await),
        route(
            &platform
                .add_endpoint(&world.sink.url("/p"), json!({ "events_from": "platform", "events": ["a.rare"] }))
                .await,
        ),
    ];
    let publish_rare = async || {
        for organization in ["org_a", "org_b", "org_unconnected"] {
            let rare = Publication::new("a.rare", &json!({})).unwrap();
            operator.acting_for(organization).unwrap().publish(rare).await.unwrap();
        }
    };
    operator.connect("org_p", "org_a").await.and(operator.connect("org_p", "org_b").await).unwrap();
    publish_rare().await;
    publish_many(&world.sender, "a.common", 2100).await;
    world.after(0).await;
    publish_rare().await;

    let statuses = [DeliveryStatus::Pending, DeliveryStatus::Delivered, DeliveryStatus::Failed].map(Some);
    let mut filters = vec![EventFilter::default()];
    let mut vary = |count: usize, change: &dyn Fn(&mut EventFilter, usize)| {
        for (mut filter, index) in
            (0..count).flat_map(|index| filters.iter().map(move |each| (each.clone(), index))).collect::<Vec<_>>()
        {
            change(&mut filter, index);
            filters.push(filter);
        }
    };
    vary(3, &|filter, index| filter.status = statuses[index]);
    vary(3, &|filter, index| filter.endpoint = Some(id_in(&endpoints[index]).into()));
    vary(2, &|filter, index| filter.event_type = Some(["a.rare", "a.common"][index].into()));
    vary(1, &|filter, _| filter.organization = Some("org_b".into()));
    for actor in [operator.acting_for("org_a").unwrap(), operator.acting_for("org_p").unwrap(), operator.clone()] {
        let all = everything(&actor).await;
        for filter in &filters {
            let expected = all.iter().filter(|event| passes(event, filter)).take(20).map(|event| event.id.clone());
            assert_eq!(first_page(&actor, filter).await, Vec::from_iter(expected), "{filter:?}");
        }
    }
}
