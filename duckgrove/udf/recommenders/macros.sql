create or replace temp macro train_recommender(
    data, person, item, rating := null, algorithm := 'blend', options := null
) as table
from query(_grove_plan_recommender({
    'data': data, 'person': person, 'item': item, 'rating': rating,
    'algorithm': algorithm, 'options': options
}));

create or replace temp macro recommend(
    model, k := 10, people := null, items := null, repeat := false
) as table
from query(_grove_plan_recommend({
    'model': model, 'k': k, 'people': people, 'items': items, 'repeat': repeat
}));

create or replace temp macro similar_items(model, k := 10) as table
from query(_grove_plan_similar_items(model, k));

create or replace temp macro evaluate_recommender(model, data, k := 10, repeat := false) as table
from query(_grove_plan_recommender_evaluation({
    'model': model, 'data': data, 'k': k, 'repeat': repeat
}));
