"""The learning rules, one per module. `base.LearningRule` defines their interface."""
