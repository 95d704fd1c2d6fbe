cp "$CHECKOUT/test/EndToEnd/conftest.py" .
PYTHONPATH=$CHECKOUT/test/EndToEnd python -m pytest test_example.py
