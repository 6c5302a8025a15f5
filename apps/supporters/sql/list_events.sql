WITH {{> parts/activity.sql}}, {{> parts/events.sql}}
SELECT * FROM event_list WHERE {{> parts/in_range.sql}}
