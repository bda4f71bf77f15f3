SELECT 'lily', 42;
