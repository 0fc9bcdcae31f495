create or replace temp macro train_classifier(
    data, target, algorithm := 'c50',
    features := null, exclude := null, group_by := null, options := null
) as table
from query(_grove_plan_training({
    'task': 'classifier', 'data': data, 'target': target, 'algorithm': algorithm,
    'features': features, 'exclude': exclude, 'group_by': group_by, 'options': options
}));

create or replace temp macro train_regressor(
    data, target, algorithm := 'random_forest',
    features := null, exclude := null, group_by := null, options := null
) as table
from query(_grove_plan_training({
    'task': 'regressor', 'data': data, 'target': target, 'algorithm': algorithm,
    'features': features, 'exclude': exclude, 'group_by': group_by, 'options': options
}));

create or replace temp macro update_model(model, data) as table
from query(_grove_plan_update(model, data));

create or replace temp macro cross_validate(
    data, target, algorithm := null,
    features := null, exclude := null, group_by := null, options := null,
    folds := 5, method := null, order_by := null, fold_by := null, task := null, seed := 0
) as table
from query(_grove_plan_cross_validation({
    'task': task, 'data': data, 'target': target, 'algorithm': algorithm,
    'features': features, 'exclude': exclude, 'group_by': group_by, 'options': options,
    'folds': folds, 'method': method, 'order_by': order_by, 'fold_by': fold_by, 'seed': seed
}));

create or replace temp macro tune_forest(
    data, target, features := null, exclude := null, group_by := null, options := null
) as table
from query(_grove_plan_tuning({
    'data': data, 'target': target,
    'features': features, 'exclude': exclude, 'group_by': group_by, 'options': options
}));

create or replace temp macro predict(model, data) as table
from query(_grove_plan_predict(model, data));

create or replace temp macro class_probabilities(model, data) as table
from query(_grove_plan_class_probabilities(model, data));

create or replace temp macro evaluate(model, data) as table
from query(_grove_plan_report('evaluate', model, data));

create or replace temp macro confusion(model, data) as table
from query(_grove_plan_report('confusion', model, data));

create or replace temp macro rules(model) as table
from query(_grove_plan_report('rules', model, null));

create or replace temp macro tree_nodes(model) as table
from query(_grove_plan_report('tree_nodes', model, null));

create or replace temp macro importance(model) as table
from query(_grove_plan_report('importance', model, null));

create or replace temp macro model_sql(model) as table
from query(_grove_plan_report('model_sql', model, null));
