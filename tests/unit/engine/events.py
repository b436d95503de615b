"""The Events of a simulation, which the stand-in API server does not keep."""


def events_of(simulation):
    """A list that grows as the operator sends them."""
    events, answer = [], simulation.server.answer

    def noting(method, path, query, body):
        if method == "POST" and path.endswith("/events"):
            events.append(body)
        return answer(method, path, query, body)

    simulation.server.answer = noting
    return events
